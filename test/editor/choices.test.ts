import { copyFileSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, test } from 'vitest';
import { ROOT } from '../../scripts/paths';
import { describeWith } from '../support/programs';
import { expect, startWorkbench, type Workbench } from './workbench';

describeWith(['code-server', 'chromium'], "the user's choices", () => {
  let editor: Workbench;
  const button = (name: string) => editor.timeline.findings.getByRole('button', { name }).first();
  const finding = () => editor.row('stray');

  beforeAll(async () => {
    editor = await startWorkbench();
    const capture = join(editor.captures, 'saved');
    mkdirSync(capture);
    copyFileSync(join(ROOT, 'media', 'demo', 'dot-prefix.tokens.jsonl'), join(capture, '0001.tokens.jsonl'));
    await editor.showSideBar();
    await editor.row('1 turn').click();
    await finding().click();
  });

  test('a dismissed finding leaves the timeline and the side bar, and Undo brings it back', async () => {
    await button('Dismiss for this tool and argument').click();
    await expect(editor.timeline.findings).toContainText('No errors or warnings');
    await expect(finding()).toHaveCount(0);
    await editor.toast('is dismissed').getByRole('button', { name: 'Undo' }).click();
    await expect(editor.timeline.stray).toHaveText('.');
    await expect(finding()).toBeVisible();
  });

  test('a rule that is off can be switched on from the timeline', async () => {
    await button('Switch off this rule').click();
    await expect(finding()).toHaveCount(0);
    await button('1 rule switched off').click();
    await button('Switch on').click();
    await expect(finding()).toBeVisible();
    await expect(editor.timeline.findings).not.toContainText('switched off');
  });

  test('a picked dialect is how the transcript is read, also after a reload', async () => {
    const picker = editor.timeline.header.getByRole('combobox', { name: 'Dialect' });
    await expect(editor.timeline.flow).toContainText('<|tool_call_begin|>');
    await picker.selectOption('hermes');
    await expect(editor.timeline.flow).toContainText('<tool_call>');
    await editor.reload();
    await expect(picker).toHaveValue('hermes');
    await picker.selectOption('auto');
    await expect(picker).toContainText('auto (kimi-k2)');
  });
});
