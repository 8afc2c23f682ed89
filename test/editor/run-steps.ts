/** Start Agent, and a run that was started elsewhere. They go on in live.test.ts's editor, to spare a start. */
import { writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { test } from 'vitest';
import { proxyStatus } from '../../src/proxy/control/client';
import { startCli } from '../support/cli';
import { fixture } from '../support/files';
import type { Relay } from '../support/relay';
import { scriptedRequest } from '../support/scripted-model';
import { expect, type Workbench } from './workbench';

const AGENT = fixture('stand-in-agent.mjs');

export function runSteps(sitting: () => { editor: Workbench; relay: Relay }): void {
  test('Start Agent runs a command in the terminal, and its closing step can be pasted there', async () => {
    const { editor, relay } = sitting();
    writeFileSync(join(editor.folder, 'request.json'), JSON.stringify(scriptedRequest()));
    await editor.page.setViewportSize({ width: 1366, height: 768 });
    await editor.runCommand('Tokenscope: Disconnect');
    await expect(editor.toast('Disconnected')).toBeVisible();
    await editor.closeEditors();
    await editor.clearToasts();
    await editor.runCommand('Tokenscope: Start Agent…');
    await editor.prompt("agent's server");
    await editor.answer(relay.url);
    await editor.prompt('Which agent');
    await editor.screenshot('start-agent');
    await editor.answer('Another command');
    await editor.prompt('The command that starts');
    await editor.answer(`sh -c 'read line; node ${AGENT} <request.json; read line'`);

    await expect(editor.timeline.body).toContainText('Give sh a task', { timeout: 60_000 });
    // The terminal has kept the keyboard.
    await editor.page.keyboard.press('Enter');
    await expect(editor.timeline.stray).toHaveText('.', { timeout: 60_000 });
    await expect(editor.status).toContainText('1 finding');
    await editor.screenshot('run-live');
    await editor.page.keyboard.press('Enter');
    await expect(editor.status).toHaveText('Tokenscope');
    const terminal = editor.page.locator('.terminal-wrapper.active .xterm-rows').first();
    await expect(terminal).toContainText('tokenscope prove');
    await editor.screenshot('run-ended');
    await expect(editor.toast('has stopped')).toHaveCount(0);
    await editor.page.keyboard.type('tokenscope --help | head -1\n');
    await expect(terminal).toContainText('Usage: tokenscope');
    // A shell that is killed writes its history while the scratch folder is being removed.
    await editor.page.keyboard.type('exit\n');
    await expect(terminal).toBeHidden();
  });

  test("a run from another terminal shows live, and the window's own proxy comes back after it", async () => {
    const { editor, relay } = sitting();
    await editor.connect(relay.url);
    await expect(editor.toast('Connected')).toBeVisible();
    const own = await proxyStatus(editor.port);
    await editor.closeEditors();
    relay.hold();
    const run = await startCli(['run', '--upstream', relay.url, '--', process.execPath, AGENT], {
      cwd: editor.folder,
      env: { HOME: dirname(editor.userDataDir), XDG_DATA_HOME: undefined },
      stdin: JSON.stringify(scriptedRequest()),
    });
    relay.release(3);
    await expect(editor.timeline.flow).toContainText('Discard', { timeout: 60_000 });
    await expect(editor.timeline.flow).not.toContainText('checkout');
    relay.release();
    expect(await run.closed).toBe(0);
    await expect(editor.timeline.stray).toHaveText('.');
    await expect(editor.status).toContainText('0 findings');
    expect((await proxyStatus(editor.port))?.pid).toBe(own?.pid);
  });
}
