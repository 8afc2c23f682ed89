import { readFileSync } from 'node:fs';
import { beforeAll, test } from 'vitest';
import { AGENTS } from '../../src/app/agent-recipes';
import { recipeCommand, recipeTarget } from '../../src/app/recipe-commands';
import { proxyStatus } from '../../src/proxy/control/client';
import { startLlamaServer } from '../support/llama-server';
import { describeWith } from '../support/programs';
import { type Relay, startRelay } from '../support/relay';
import { runSteps } from './run-steps';
import { gaugeSteps } from './gauge-steps';
import { storageSteps } from './storage-steps';
import { expect, runAgent, startWorkbench, statusItem, type Workbench } from './workbench';

const DOTTED = { command: '.git checkout -f' };

// The tests are one sitting, in order, since each start of the editor is slow.
describeWith(['code-server', 'chromium', 'llama-7423'], 'watching an agent on a real server', () => {
  let editor: Workbench;
  let relay: Relay;

  beforeAll(async () => {
    const server = await startLlamaServer({ build: 7423, script: 'prefers-compact', args: ['-v'] });
    relay = await startRelay(server.url);
    editor = await startWorkbench({ files: { 'notes.txt': 'Something else to look at.' } });
  });

  test('Connect says what it found, and offers the address', async () => {
    await editor.connect(relay.url);
    const toast = editor.toast('Connected');
    await expect(toast).toContainText(/scripted.*mainline.*grammar is visible/);
    await toast.getByRole('button', { name: 'Copy Address' }).click();
    await expect.poll(editor.clipboard).toBe(editor.address);
    await expect(editor.status).toContainText(`${new URL(relay.url).host} · 0 findings`);
    await expect(editor.timeline.body).toContainText(/No turns yet.*http:\/\/127\.0\.0\.1:\d+\/v1/);
    await editor.screenshot('no-turns');
    // Connect's notification offers this too, but soon goes.
    await editor.timeline.body.getByRole('button', { name: 'Copy agent recipe' }).click();
    await editor.prompt('Which agent');
    await editor.page.keyboard.press('Escape');
  });

  test("Connect offers the agent's recipe, and so does a command", async () => {
    const target = recipeTarget(new URL(editor.address).origin, { model: 'scripted.gguf', context: 8192 });
    await editor.page.setViewportSize({ width: 1366, height: 768 });
    await editor.connect(relay.url);
    const offer = editor.toast('Connected').getByRole('button', { name: 'Copy Agent Recipe' });
    await expect(offer).toBeInViewport({ ratio: 1 });
    await editor.screenshot('recipe-offer');
    await offer.click();
    await editor.prompt('Which agent');
    await editor.screenshot('recipe-agents');
    await editor.answer('opencode');
    await expect.poll(editor.clipboard).toBe(recipeCommand(AGENTS.opencode, AGENTS.opencode.recipe(target)));

    await editor.runCommand('Tokenscope: Copy Agent Recipe…');
    await editor.prompt('Which agent');
    await expect(editor.page.locator('.quick-input-list .monaco-list-row.focused')).toContainText('opencode');
    await editor.page.locator('.quick-input-list').getByText('pi', { exact: true }).click();
    await expect(editor.toast('starts pi')).toBeVisible();
    const [, file = ''] = /--extension (\S+)/.exec(String(await editor.clipboard())) ?? [];
    expect(readFileSync(file, 'utf8')).toBe(AGENTS.pi.recipe(target).file.text);
    await editor.clearToasts();
    await editor.page.setViewportSize({ width: 1440, height: 900 });
  });

  test('the timeline fills as the reply streams, marks the dot, and shows the grammar as its cause', async () => {
    const { flow, stray, findings, inspector } = editor.timeline;
    await editor.showSideBar();
    relay.hold();
    const agent = runAgent(editor.address);

    relay.release(3);
    await expect(flow).toContainText('Discard');
    await expect(flow).not.toContainText('edits');
    relay.release(3);
    await expect(flow).toContainText('edits');
    await expect(flow).not.toContainText('checkout');
    expect((await proxyStatus(editor.port))?.activeTurns).toBe(1);

    relay.release();
    expect(await agent).toEqual(DOTTED);
    await expect(flow).toContainText('checkout');
    await expect(stray).toHaveText('.');
    await expect(findings).toContainText('Cause: grammar');
    const favourite = inspector
      .getByRole('table', { name: 'Candidates' })
      .getByRole('row')
      .filter({ hasText: '97' });
    await expect(favourite).toContainText(/"\s*97(\.0)?%\s*masked/);
    await expect(inspector.getByRole('group', { name: 'Masking rule' })).toContainText(
      /Rule \S*command-kv.* masked/,
    );
    await expect(editor.status).toContainText(/\d tok\/s · +1 finding/);
    await expect(editor.timeline.turnRow(1)).toContainText('.git checkout -f');
    await expect(editor.row('recording · 1 turn')).toBeVisible();
  });

  test('a hidden timeline comes back on the newest turn', async () => {
    await editor.openFile('notes.txt');
    await expect(editor.page.locator('iframe.webview:visible')).toHaveCount(0);
    await runAgent(editor.address);
    await expect(editor.status).toContainText('2 findings');
    await editor.status.click();
    await expect(editor.timeline.turn).toHaveValue('1');
    await expect(editor.timeline.stray).toHaveText('.');
  });

  test('a capture in the side bar opens its run, whose rows lead to their faults', async () => {
    await editor.closeEditors();
    await editor.row('2 turns').click();
    await editor.timeline.turnRow(1).click();
    await expect(editor.timeline.turn).toHaveValue('0');
    await expect(editor.timeline.inspector).toContainText('masked');
  });

  test('a reload in mid-turn leaves the agent alone, and the timeline returns', async () => {
    const before = await proxyStatus(editor.port);
    await editor.runCommand('Tokenscope: Show Timeline');
    relay.hold();
    const agent = runAgent(editor.address);
    relay.release(3);
    await expect(editor.timeline.turn).toHaveValue('2');

    await editor.reload();
    await expect(editor.timeline.flow).toContainText('Discard');
    await expect(editor.timeline.flow).not.toContainText('checkout');
    relay.release();
    expect(await agent).toEqual(DOTTED);
    await expect(editor.timeline.stray).toHaveText('.');
    await expect(editor.status).toContainText('3 findings');
    expect((await proxyStatus(editor.port))?.pid).toBe(before?.pid);
  });

  test('a second window attaches, and Disconnect ends the proxy for both with no alarm', async () => {
    const second = await editor.page.context().browser()!.newPage();
    await second.goto(editor.page.url(), { waitUntil: 'commit' });
    await expect(statusItem(second)).toContainText('3 findings', { timeout: 90_000 });

    await editor.runCommand('Tokenscope: Disconnect');
    await expect(statusItem(second)).toHaveText('Tokenscope');
    await expect(editor.toast('Disconnected')).toBeVisible();
    expect(await proxyStatus(editor.port)).toBeNull();
    await expect(editor.row('3 turns')).not.toContainText('recording');
    await expect(second.getByText('has stopped')).toHaveCount(0);
    expect(editor.hostLog()).not.toMatch(/\[error\].*\n.*tokenscope\.tokenscope/);
    await second.close();
  });

  storageSteps(() => ({ editor, server: relay.url }));
  runSteps(() => ({ editor, relay }));
  gaugeSteps(() => ({ editor, relay }));

  test('a turn whose proxy is killed is soon shown as cut', async () => {
    await editor.runCommand('Tokenscope: Show Timeline');
    relay.hold();
    const agent = runAgent(editor.address).catch(() => undefined);
    relay.release(3);
    await expect(editor.timeline.header).toContainText('Live');
    process.kill((await proxyStatus(editor.port))!.pid, 'SIGKILL');
    await agent;
    await expect(editor.timeline.header.locator('.status')).toHaveClass(/cut/);
  });
});
