import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'vitest';
import { ROOT } from '../../scripts/paths';
import { startLlamaServer } from '../support/llama-server';
import { describeWith } from '../support/programs';
import { expect, startWorkbench } from './workbench';

describeWith(['code-server', 'chromium', 'llama-9222'], 'comparing in the editor', () => {
  test("the fork's turn is run on b9222, and the two are shown side by side", async () => {
    const files = {
      'fork.tokens.jsonl': readFileSync(join(ROOT, 'media', 'demo', 'dot-prefix.tokens.jsonl')),
    };
    const [editor, server] = await Promise.all([
      startWorkbench({ files }),
      startLlamaServer({ build: 9222, script: 'prefers-space', args: ['-v', '--log-disable'] }),
    ]);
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
    await editor.page.screenshot({ path: join(ROOT, 'out', 'screenshots', 'comparison.png') });
  });
});
