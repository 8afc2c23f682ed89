import { beforeAll, test } from 'vitest';
import { proxyStatus } from '../../src/proxy/control/client';
import { startLlamaServer } from '../support/llama-server';
import { describeWith } from '../support/programs';
import { loadScript } from '../support/scripted-model';
import { fixSteps } from './fix-steps';
import { expect, runAgent, startWorkbench, type Workbench } from './workbench';

/** XTC takes the model's favourite away, and the next best token has a stray dot. */
const WITH_XTC = { xtc_probability: 1, xtc_threshold: 0.015, min_p: 0, top_p: 1 };
const TRIALS = { timeout: 120_000 };

// The tests are one sitting, in order, since each start of the editor is slow.
describeWith(['code-server', 'chromium', 'llama-9222'], 'from a finding to a working agent', () => {
  let editor: Workbench;
  let url: string;
  const button = (name: string) => editor.webview().getByRole('button', { name });
  const experiment = (name: string) => editor.webview().getByRole('article', { name });
  const applied = () => editor.page.locator('[id="tokenscope.tokenscope.remedy"]');
  const agentsCommand = async () => (await runAgent(editor.address, WITH_XTC)).command;

  beforeAll(async () => {
    ({ url } = await startLlamaServer({ build: 9222, script: 'prefers-space' }));
    editor = await startWorkbench();
    await editor.page.setViewportSize({ width: 1366, height: 768 });
  });

  test('Connect offers a check of the set-up, whose table can be copied', async () => {
    await editor.connect(url);
    const offer = editor.toast('Connected').getByRole('button', { name: 'Check Set-up' });
    await expect(offer).toBeVisible();
    await editor.screenshot('connected');
    await offer.click();
    await expect(editor.webview().getByRole('table')).toContainText('passed', TRIALS);
    await editor.screenshot('doctor');
    await button('Copy the table').click();
    await expect.poll(editor.clipboard).toMatch(/\| Check +\| Result/);
    await editor.closeEditors();
  });

  test('a proof’s remedy cures the agent once it is applied, outlasts the proxy, and one click undoes it', async () => {
    expect(await agentsCommand()).toBe('.git checkout -f');
    await editor.status.click();
    await button('Prove it').first().click();
    const remedy = experiment('Proof').getByRole('group', { name: 'Remedy' });
    await expect(remedy).toContainText(/0 of \d+.*"xtc_probability":0.*--xtc-probability 0/, TRIALS);
    await button('Apply').first().click();
    await expect(applied()).toContainText('xtc_probability: 0');
    await expect(remedy).toContainText('Applied');
    expect(await agentsCommand()).toBe('git checkout -f');
    await editor.screenshot('remedy');

    const proven = await editor.page.locator('.tab.active').getAttribute('aria-label');
    process.kill((await proxyStatus(editor.port))!.pid, 'SIGKILL');
    await expect(editor.toast('has stopped')).toBeVisible();
    await editor.connect(url);
    await expect(applied()).toContainText('xtc_probability: 0');
    expect(await agentsCommand()).toBe('git checkout -f');

    await editor.page.getByRole('tab', { name: proven!, exact: true }).first().click();
    await applied().click();
    await expect(applied()).toBeHidden();
    await expect(button('Apply').first()).toBeVisible();
    expect(await agentsCommand()).toBe('.git checkout -f');
  });

  test('Repeat states its cost, and compares a changed setting', async () => {
    // A turn's size is known only once it has ended.
    await expect(button('Export report').first()).toBeEnabled();
    await button('More actions').click();
    await editor.webview().getByRole('menuitem', { name: 'Repeat…' }).click();
    await editor.prompt('Repeat the turn');
    await editor.answer('changed setting');
    await editor.prompt('The setting to change');
    await editor.page.locator('.quick-input-box input').fill('temprature=0');
    await expect(editor.page.locator('.quick-input-message')).toContainText(/Did you mean .?temperature/);
    await editor.screenshot('repeat-typo');
    await editor.answer('xtc_probability=0');
    await editor.prompt('What to repeat');
    await editor.answer('This turn');
    await editor.prompt('How many times each');
    await expect(editor.page.locator('.quick-input-message')).toContainText(/40 requests, about \d/);
    await editor.answer('5');
    await expect(experiment('Repeat')).toContainText('B is better', TRIALS);
    await expect(experiment('Repeat').locator('tbody td:not(:has(.share))')).toHaveText([
      ...['5 of 5', '100%', '57% to 100%'],
      ...['0 of 5', '0%', '0% to 43%'],
    ]);
    await editor.screenshot('repeat');
  });

  test('a shrunk request opens as a document', async () => {
    await editor.runCommand('Tokenscope: Shrink the Request');
    await expect(experiment('Shrink')).toContainText(/\d+ bytes → \d+ bytes/, TRIALS);
    await editor.screenshot('shrink');
    await button('Open the request').click();
    await expect(editor.page.locator('.editor-instance .view-lines')).toContainText('"messages"');
    await editor.runCommand('View: Revert and Close Editor');
  });

  test('Export Report runs a request, and the issue’s text then has the rate', async () => {
    await button('Export report').click();
    await expect(editor.webview().getByRole('status')).toContainText(
      /reproduced the fault in (\d+) of \1 /,
      TRIALS,
    );
    expect(await editor.clipboard()).toMatch(/reproduced the fault in (\d+) of \1 runs/);
  });

  test('with no proxy, Apply says what to do', async () => {
    await editor.runCommand('View: Close Editor');
    await editor.runCommand('Tokenscope: Disconnect');
    await expect(editor.toast('Disconnected')).toBeVisible();
    await button('Apply').first().click();
    await expect(editor.toast('Apply needs the proxy')).toContainText('set xtc_probability: 0 in your agent');
  });

  test('Verify states its cost, and shows where another model parts from the capture', async () => {
    const script = loadScript('prefers-space');
    script.next['<think>'] = { Discard: 0.2, Drop: 0.8 };
    script.next.git = { ' clean': 0.9, ' checkout': 0.1 };
    script.next[' clean'] = { ' -': 1 };
    const changed = await startLlamaServer({ build: 9222, script });
    await editor.closeEditors();
    await editor.connect(url);
    await expect.poll(() => proxyStatus(editor.port)).toBeTruthy();
    await runAgent(editor.address);
    await editor.showSideBar();
    await editor.chooseInMenu(/recording · 1 turn/, 'Verify…');
    await editor.prompt('The server to verify');
    await editor.answer(changed.url);
    const dialog = editor.page.locator('.monaco-dialog-box');
    await expect(dialog).toContainText(/Verifying 1 good turn: about \d+ tokens to read/, TRIALS);
    await editor.screenshot('verify-cost');
    await dialog.getByRole('button', { name: 'Verify' }).click();
    await expect(editor.page.getByRole('tab', { name: 'Verify' })).toBeVisible(TRIALS);
    await expect(editor.webview().getByRole('heading', { level: 1 })).toContainText(
      'Changed: the probabilities',
    );
    await expect(editor.webview().getByRole('table', { name: 'Counts' }).locator('td')).toContainText([
      '0',
      '1',
      '0',
    ]);
    await editor.screenshot('verify');
    await button('Show in the timeline').click();
    await expect(editor.page.locator('.tab.active')).not.toContainText('Verify');
  });

  fixSteps(() => ({ editor, healthy: url }));
});
