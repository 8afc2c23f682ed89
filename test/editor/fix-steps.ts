/** The founding bug, from the doctor and from a proof to a fix that lasts. They go on in trials.test.ts's editor, to spare a start. */
import { test } from 'vitest';
import { startLlamaServer } from '../support/llama-server';
import { expect, runAgent, type Workbench } from './workbench';

const TRIALS = { timeout: 120_000 };
const [DOTTED, MENDED] = ['.git checkout -f', 'git checkout -f'];

export function fixSteps(sitting: () => { editor: Workbench; healthy: string }): void {
  let url: string;
  const parts = () => {
    const { editor } = sitting();
    const view = editor.webview();
    return {
      editor,
      view,
      applied: editor.page.locator('[id="tokenscope.tokenscope.remedy"]'),
      agentsCommand: async () => (await runAgent(editor.address)).command,
      async reconnect(to: string) {
        await editor.runCommand('Tokenscope: Disconnect');
        await expect(editor.toast('Disconnected')).toBeVisible();
        await editor.clearToasts();
        await editor.connect(to);
        await expect(editor.toast('Connected')).toBeVisible();
        await editor.clearToasts();
      },
    };
  };

  test('the doctor’s page outlasts a reload, and its fix is applied and undone there', async () => {
    const { editor, view, applied, agentsCommand, reconnect } = parts();
    const env = { LLAMA_SERVER_SLOTS_DEBUG: '1' };
    ({ url } = await startLlamaServer({ build: 7423, script: 'prefers-compact', env }));
    await reconnect(url);
    await editor.closeEditors();
    await editor.runCommand('Tokenscope: Check This Set-up');
    const fix = view.getByRole('group', { name: 'The fix' });
    await expect(fix).toContainText('The guard', TRIALS);
    await editor.screenshot('doctor-fix');
    await editor.reload();
    await expect(view.getByRole('table')).toContainText('Same cause as “A call arrives”', TRIALS);
    await fix.getByRole('button', { name: 'Apply' }).click();
    await expect(fix).toContainText('Applied');
    expect(await agentsCommand()).toBe(MENDED);
    await fix.getByRole('button', { name: 'Undo' }).click();
    await expect(applied).toBeHidden();
    await editor.closeEditors();
  });

  test('a proven finding’s card has the fix, which lasts for that server until it is undone', async () => {
    const { editor, view, applied, agentsCommand, reconnect } = parts();
    expect(await agentsCommand()).toBe(DOTTED);
    await editor.status.click();
    const { findings } = editor.timeline;
    await findings.getByRole('button', { name: 'Prove it' }).first().click();
    await expect(view.getByRole('article', { name: 'Proof' })).toContainText('The guard', TRIALS);
    await expect(findings).toContainText('The fix: The guard');
    await editor.screenshot('proven');
    await findings.getByRole('button', { name: 'Evidence' }).first().click();
    await expect(findings).toContainText('Rule: anomalous-prefix');
    await expect(findings).not.toContainText('What to try');
    await findings.getByRole('button', { name: 'Apply' }).click();
    await expect(findings).toContainText('Applied');
    await editor.screenshot('applied');
    expect(await agentsCommand()).toBe(MENDED);

    await reconnect(sitting().healthy);
    await expect(applied).toBeHidden();
    await editor.reload();
    await reconnect(url);
    await expect(applied).toContainText('guard');
    expect(await agentsCommand()).toBe(MENDED);

    await applied.click();
    await expect(applied).toBeHidden();
    await reconnect(url);
    expect(await agentsCommand()).toBe(DOTTED);
  });
}
