/** Working with a capture's turns. These go on in report.test.ts's editor, to spare a start. */
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'vitest';
import { captureIn, TRACE, turnIn } from '../storage/captures/turns';
import { startLlamaServer } from '../support/llama-server';
import { expect, type Workbench } from './workbench';

/** The workspace must hold these. */
export const TURN_FILES = {
  'fork.tokens.jsonl': TRACE,
  'completion.json': JSON.stringify({ prompt: 'Once upon a prompt', n_predict: 4 }),
};

export function turnSteps(sitting: () => { editor: Workbench; server: string }): void {
  test('deleting an earlier turn leaves the later one on show, and its report counts the capture', async () => {
    const { editor } = sitting();
    const capture = captureIn(editor.captures);
    const [first] = ['one', 'two', 'three', 'four'].map((name, index) =>
      turnIn(capture, index + 1, TRACE.replaceAll('my local changes', `draft ${name}`)),
    );
    await editor.closeEditors();
    await editor.page.getByRole('tab', { name: 'Explorer' }).click();
    await editor.showSideBar();
    await editor.row('4 turns').click();
    await editor.timeline.turnRow(2).click();
    await expect(editor.timeline.turn).toHaveValue('1');

    await editor.chooseForTurn(1, 'Delete Turn');
    await editor.page.locator('.monaco-dialog-box').getByRole('button', { name: 'Delete' }).click();
    await expect.poll(() => existsSync(first!)).toBe(false);
    await expect(editor.timeline.turn.locator('option')).toHaveCount(3);
    await expect(editor.timeline.turn).toHaveValue('0');

    await editor.timeline.findings.getByRole('button', { name: 'Export report' }).first().click();
    const preview = editor.webview();
    await expect(preview.getByRole('region', { name: 'Public text' })).toContainText('.git checkout');
    await expect(preview.getByRole('region', { name: 'Issue text' })).toContainText(
      '3 of 3 calls in this capture',
    );
    await editor.closeEditors();
  });

  test("Compare with… offers the capture's other turns, and never the turn itself", async () => {
    const { editor } = sitting();
    await editor.row('3 turns').click();
    await editor.timeline.turnRow(3).click();
    await expect(editor.timeline.turn).toHaveValue('2');
    await editor.chooseInMore('Compare with…');
    await editor.prompt('Compare with');
    const choices = editor.page.locator('.quick-input-list .monaco-list-row');
    await expect(choices).toHaveText([/Turn 2/, /Turn 1/, /Another transcript/]);
    await editor.answer('Turn 1');
    await expect(editor.page.locator('.tab.active')).toContainText('Turns 3 ↔ 1');
    await editor.closeEditors();
  });

  test("the fork's turn is run on b9222, and the two are shown side by side", async () => {
    const { editor } = sitting();
    const server = await startLlamaServer({
      build: 9222,
      script: 'prefers-space',
      args: ['-v', '--log-disable'],
    });
    await editor.openFile('fork.tokens.jsonl');
    await expect(editor.timeline.stray).toHaveText('.');
    await editor.runCommand('Tokenscope: Run on Another Server…');
    await editor.prompt('The turn to run again');
    await editor.answer('fork.tokens');
    await editor.prompt('Run the request on another');
    await editor.answer(server.url);
    const page = editor.webview();
    await expect(page.getByRole('heading', { level: 1 })).toContainText('They part at token 20');
    await expect(page.getByRole('table', { name: 'Candidates of A' }).getByRole('row').first()).toContainText(
      /97%\s*masked/,
    );
    await editor.screenshot('comparison');
    await editor.closeEditors();
  });

  test('Send Request takes a body with a prompt to the completion route', async () => {
    const { editor, server } = sitting();
    const sent = () =>
      readdirSync(editor.captures, { recursive: true, encoding: 'utf8' })
        .filter((name) => name.endsWith('.tokens.jsonl'))
        .map((name) => readFileSync(join(editor.captures, name), 'utf8'))
        .find((text) => text.includes('Once upon a prompt'));
    await editor.openFile('completion.json');
    await editor.runCommand('Tokenscope: Send Request');
    await editor.prompt('Send a request');
    await editor.answer('completion.json');
    await editor.prompt('Send the request to');
    await editor.answer(server);
    // The scripted model ends at once on a prompt that it does not know.
    await expect(editor.timeline.flow).toContainText('<|im_end|>');
    await expect(editor.timeline.header).toContainText('No answer and no call');
    expect(sent()).toMatch(/"path":"(\/v1)?\/completions?".*"status":200/s);
    await editor.closeEditors();
  });
}
