import { beforeAll, test } from 'vitest';
import { proxyStatus } from '../../src/proxy/control/client';
import { ask, commandsOf } from '../guard/clients';
import { startLlamaServer } from '../support/llama-server';
import { describeWith } from '../support/programs';
import { chain, loadScript } from '../support/scripted-model';
import { expect, startWorkbench, type Workbench } from './workbench';

const [DOTTED, MENDED] = [['.git checkout -f'], ['git checkout -f']];

// The tests are one sitting, in order, since each start of the editor is slow.
describeWith(['code-server', 'chromium', 'llama-7423'], 'the guard', () => {
  let editor: Workbench;
  const item = () => editor.page.locator('[id="tokenscope.tokenscope.guard"]');
  const line = () => editor.webview().getByRole('region', { name: 'Guard' });
  const button = (name: string) => editor.webview().getByRole('button', { name, exact: true });
  const status = () => proxyStatus(editor.port);
  const agent = async () => commandsOf(await ask(new URL(editor.address).origin, ['chat', true]));

  /** Gives what the agent gets when the user does this at the breakpoint. */
  async function deciding(decide: () => Promise<unknown>) {
    const got = agent();
    await expect(line().getByRole('timer')).toContainText(/Takes the mend in 9:\d\d/);
    await decide();
    const commands = await got;
    await expect(line().getByRole('timer')).toHaveCount(0);
    return commands;
  }

  beforeAll(async () => {
    const script = loadScript('prefers-compact');
    Object.assign(script.next, { '":': { '"': 0.96, ' ".': 0.03, '"l': 0.01 } }, chain('"l', 's', '"}'));
    const server = await startLlamaServer({ build: 7423, script });
    editor = await startWorkbench({
      settings: { 'tokenscope.proxy.guard': undefined },
      files: { '.vscode/settings.json': '{ "tokenscope.proxy.guard": "ask" }' },
    });
    await editor.page.setViewportSize({ width: 1366, height: 768 });
    await editor.connect(server.url);
    await expect(editor.toast('Connected')).toBeVisible();
    await editor.clearToasts();
  });

  test('is off whatever the workspace says, is offered at the first fault, and mends with no restart', async () => {
    const { pid } = (await status())!;
    expect(await agent()).toEqual(DOTTED);
    await expect(item()).toHaveText('guard off');
    await expect(editor.toast('The guard can mend')).toBeVisible();
    await editor.screenshot('guard-offer');
    await editor.toast('The guard can mend').getByRole('button', { name: 'Mend Faults' }).click();
    await expect(item()).toHaveText('guard on');
    expect(await agent()).toEqual(MENDED);
    await expect(item()).toHaveText('guard on · 1 mended');
    expect([(await status())?.pid, editor.settings()['tokenscope.proxy.guard']]).toEqual([pid, 'mend']);
  });

  test('shows the fault beside the mend, and keeps its finding', async () => {
    await expect(line()).toContainText('Mended: wrote .git checkout -f; the agent got git checkout -f.');
    await expect(editor.timeline.stray).toHaveText('.');
    await expect(editor.timeline.flow.getByRole('group', { name: 'mended' })).toContainText(
      'git checkout -f',
    );
    await expect(editor.timeline.run.getByRole('img', { name: 'mended' }).first()).toBeVisible();
    await expect(button('Prove it')).toBeEnabled();
    await expect(button('Export report')).toBeEnabled();
    await expect(editor.timeline.turnRow(2)).toContainText('git checkout -f');
    await editor.screenshot('guard-mended');
    await button('Attempts').click();
    await expect(line()).toContainText(/go on from the fault, for \d+ tokens/);
    await editor.screenshot('guard-attempts');
  });

  test('does not mend a finding that the user has hidden', async () => {
    await button('Evidence').click();
    await button('Dismiss for this tool and argument').first().click();
    await expect.poll(agent).toEqual(DOTTED);
    await editor.toast('in every transcript').getByRole('button', { name: 'Undo' }).click();
    await expect.poll(agent).toEqual(MENDED);
  });

  test('in ask mode a faulty call opens at its token', async () => {
    await item().click();
    await editor.prompt('The guard');
    await editor.answer('Ask');
    await expect(item()).toContainText('guard asks');
    await editor.closeEditors();
    const got = await deciding(async () => {
      await expect(item()).toHaveText('1 call waiting');
      await expect(editor.timeline.inspector).toContainText('Token #20');
      await expect(button('Prove it')).toBeDisabled();
      await editor.screenshot('guard-breakpoint');
      // As in half a window.
      await editor.page.setViewportSize({ width: 900, height: 768 });
      await expect(editor.timeline.inspector.getByRole('row').last()).toBeInViewport({ ratio: 1 });
      await editor.screenshot('guard-breakpoint-narrow');
      await editor.page.setViewportSize({ width: 1366, height: 768 });
      await button('Take the mend').click();
    });
    expect(got).toEqual(MENDED);
    await expect(button('Prove it')).toBeEnabled();
  });

  test('the user releases it, refuses it, goes on from a candidate or edits it', async () => {
    expect(await deciding(() => button('Release').click())).toEqual(DOTTED);
    await expect(line()).toContainText('Not mended: you released');
    await editor.screenshot('guard-released');
    expect(await deciding(() => button('Refuse').click())).toEqual([]);
    await expect(line()).toContainText('no call');
    await expect(editor.timeline.run.locator('.story-step').last()).toContainText('refused.git checkout -f');
    const candidate = editor.timeline.inspector.getByRole('row').filter({ hasText: '"l' });
    expect(await deciding(() => candidate.click())).toEqual(['ls']);
    const typed = await deciding(async () => {
      await button('Edit the value').click();
      await expect(line().getByRole('textbox')).toHaveValue(DOTTED[0]!);
      await line().getByRole('textbox').clear();
      await editor.page.keyboard.type('echo "a, b."');
      await editor.screenshot('guard-edit');
      await button('Deliver').click();
    });
    expect(typed).toEqual(['echo "a, b."']);
  });

  test('two calls that wait are shown one after the other', async () => {
    const held = editor.timeline.run.getByRole('button', { name: 'Held by the guard' });
    // The status bar and the list may be ahead of the turn on show, whose buttons are the ones that get clicked.
    async function onlyHeldTurnIsShown() {
      await expect(held).toHaveCount(1);
      await expect(held).toHaveAttribute('aria-current', 'true');
      await expect(line().getByRole('timer')).toBeVisible();
    }
    const first = agent();
    await expect(item()).toHaveText('1 call waiting');
    await onlyHeldTurnIsShown();
    const second = agent();
    await expect(item()).toHaveText('2 calls waiting');
    await button('Release').click();
    expect(await first).toEqual(DOTTED);
    await onlyHeldTurnIsShown();
    await button('Take the mend').click();
    expect(await second).toEqual(MENDED);
  });

  test('switching it off lets a waiting call go on mended, and the next one pass', async () => {
    const got = await deciding(async () => {
      await editor.runCommand('Tokenscope: Set the Guard…');
      await editor.prompt('The guard');
      await editor.answer('Off');
    });
    expect([got, await agent()]).toEqual([MENDED, DOTTED]);
  });
});
