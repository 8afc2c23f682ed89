import { appendFileSync, copyFileSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { beforeAll, describe, test } from 'vitest';
import { ROOT } from '../../scripts/paths';
import { fixture } from '../support/files';
import { describeWith } from '../support/programs';
import { expect, startWorkbench, type Workbench } from './workbench';

const trace = () => readFileSync(join(ROOT, 'media', 'demo', 'dot-prefix.tokens.jsonl'), 'utf8');
const stream = () =>
  readFileSync(fixture('recordings', 'b7423-verbose-dot-prefix', 'chat-stream.sse'), 'utf8');

function luminance(color: string): number {
  const [r = 0, g = 0, b = 0] = (color.match(/[\d.]+/g) ?? []).map((part) => (Number(part) / 255) ** 2.2);
  return 0.2126 * r + 0.7152 * g + 0.0722 * b;
}

describeWith(['code-server', 'chromium'], 'opening transcripts with no server', () => {
  let editor: Workbench;

  async function open(name: string) {
    await editor.closeEditors();
    await editor.openFile(name);
  }

  beforeAll(async () => {
    editor = await startWorkbench({
      files: {
        'plain.tokens.jsonl': trace(),
        'packed.tokens.jsonl.gz': gzipSync(trace()),
        'saved.sse': stream(),
        'empty.sse': '',
        'pasted.txt': stream(),
        'growing.tokens.jsonl': trace().slice(0, trace().indexOf('edits')),
        'broken.tokens.jsonl': new Uint8Array([0x1f, 0x8b, 1, 2, 3]),
      },
    });
  });

  test('the empty side bar offers the ways in, and the demo shows the dot', async () => {
    await editor.page.setViewportSize({ width: 1366, height: 768 });
    await editor.page.getByRole('tab', { name: 'Tokenscope' }).click();
    const offers = editor.sideBar.locator('.welcome-view-content').getByRole('button');
    await expect(offers).toHaveText([
      'Connect',
      'Start an agent',
      'Open a transcript',
      "Open an agent's history",
      'Open the clipboard',
      'Try the demo',
    ]);
    await offers.last().click();
    await expect(editor.timeline.stray).toHaveText('.');
    await expect(editor.timeline.findings).toContainText('Cause: grammar');
    await expect(editor.timeline.header).toContainText(/scripted model/i);
    await expect(editor.timeline.run).toContainText('4 turns · 2 faults');
    await expect(editor.timeline.turn).toHaveValue('1');
    await expect(editor.toast('')).toHaveCount(0);
    await editor.screenshot('demo');
  });

  test("the timeline's copy button reaches the clipboard", async () => {
    await editor.timeline.inspector.getByRole('button', { name: 'Copy as JSON' }).click();
    await expect.poll(editor.clipboard).toContain('"candidates"');
  });

  test.each(['light', 'high-contrast', 'dark'] as const)(
    'the timeline can be read in the %s theme',
    async (theme) => {
      await editor.setTheme(theme);
      await expect(editor.timeline.body).toHaveAttribute('data-vscode-theme-kind', `vscode-${theme}`);
      await expect(editor.timeline.stray).toBeVisible();
      const [ink = 0, paper = 0] = (
        await editor.timeline.flow.getByText('checkout').evaluate((element) => {
          const { getComputedStyle, document } = element.ownerDocument.defaultView!;
          const probe = document.body.appendChild(document.createElement('i'));
          probe.style.color = 'var(--vscode-editor-background)';
          const colors = [getComputedStyle(element).color, getComputedStyle(probe).color];
          probe.remove();
          return colors;
        })
      ).map(luminance);
      expect((Math.max(ink, paper) + 0.05) / (Math.min(ink, paper) + 0.05)).toBeGreaterThan(4.5);
      await editor.screenshot(`timeline-${theme}`);
    },
  );

  test.each(['plain.tokens.jsonl', 'packed.tokens.jsonl.gz', 'saved.sse'])(
    '%s opens as a timeline',
    async (name) => {
      await open(name);
      await expect(editor.timeline.stray).toHaveText('.');
    },
  );

  test('Open Transcript takes a file of any name', async () => {
    await editor.closeEditors();
    await editor.runCommand('Tokenscope: Open Transcript');
    await editor.answer('A file');
    await expect(editor.page.locator('.quick-input-list')).toContainText('pasted.txt');
    await editor.page.locator('.quick-input-list').getByText('pasted.txt').click();
    await expect(editor.timeline.stray).toHaveText('.');
  });

  test('a growing file is followed', async () => {
    await open('growing.tokens.jsonl');
    await expect(editor.timeline.flow).toContainText('Discard');
    await expect(editor.timeline.flow).not.toContainText('checkout');
    appendFileSync(join(editor.folder, 'growing.tokens.jsonl'), trace().slice(trace().indexOf('edits')));
    await expect(editor.timeline.stray).toHaveText('.');
  });

  test('a file that cannot be read says why, and opens once it is mended', async () => {
    await open('broken.tokens.jsonl');
    await expect(editor.webview().getByRole('alert')).toContainText(/gzip/i);
    writeFileSync(join(editor.folder, 'broken.tokens.jsonl'), trace());
    await expect(editor.timeline.stray).toHaveText('.');
  });

  test('a file that was just written, and holds no transcript, does not wait for turns for ever', async () => {
    await editor.closeEditors();
    writeFileSync(join(editor.folder, 'empty.sse'), 'Not a stream.');
    await editor.openFile('empty.sse');
    await expect(editor.webview().getByRole('alert')).toContainText('Cannot read');
  });

  describe("the user's choices", () => {
    const button = (name: string) => editor.timeline.findings.getByRole('button', { name }).first();
    const finding = () => editor.timeline.stray;

    beforeAll(async () => {
      await editor.closeEditors();
      const capture = join(editor.captures, 'saved');
      mkdirSync(capture);
      copyFileSync(
        join(ROOT, 'media', 'demo', 'dot-prefix.tokens.jsonl'),
        join(capture, '0001.tokens.jsonl'),
      );
      await editor.page.getByRole('tab', { name: 'Explorer' }).click();
      await editor.showSideBar();
      await editor.row(/^saved1 turn/).click();
    });

    test('a dismissed finding leaves the timeline, and Undo brings it back', async () => {
      await button('Evidence').click();
      await button('Dismiss for this tool and argument').click();
      await expect(editor.timeline.findings).toContainText('No errors or warnings');
      await expect(finding()).toHaveCount(0);
      await editor.toast('is dismissed').getByRole('button', { name: 'Undo' }).click();
      await expect(finding()).toHaveText('.');
    });

    test('a rule that is off can be switched on from the timeline', async () => {
      await button('Switch off this rule').click();
      // The masked token is another rule's finding, which now leads.
      await expect(editor.timeline.findings).not.toContainText('stray');
      await expect(editor.timeline.findings).toContainText('The grammar masked');
      await button('1 rule switched off').click();
      await button('Switch on').click();
      await expect(editor.timeline.findings).toContainText('stray');
      await expect(editor.timeline.findings).not.toContainText('switched off');
    });

    test('a picked dialect is how the transcript is read, also after a reload', async () => {
      await editor.timeline.findings.locator('.disclosure').click();
      const picker = editor.timeline.findings.getByRole('combobox', { name: 'Dialect' });
      await expect(editor.timeline.flow).toContainText('<|tool_call_begin|>');
      await picker.selectOption('hermes');
      await expect(editor.timeline.flow).toContainText('<tool_call>');
      await editor.reload();
      await editor.timeline.findings.locator('.disclosure').click();
      await expect(picker).toHaveValue('hermes');
      await picker.selectOption('auto');
      await expect(picker).toContainText('auto (kimi-k2)');
    });
  });

  test('a capture of 1,000 turns opens from the side bar, and goes to the turn that is clicked', async () => {
    const [capture, text] = [join(editor.captures, 'long-day'), trace()];
    mkdirSync(capture);
    for (let turn = 1000; turn < 2000; turn++) writeFileSync(join(capture, `${turn}.tokens.jsonl`), text);
    await editor.closeEditors();
    await editor.page.getByRole('tab', { name: 'Explorer' }).click();
    await editor.showSideBar();
    await editor.row('long-day').click();
    await editor.timeline.turnRow(998).click();
    await expect(editor.timeline.turn).toHaveValue('997');
    await expect(editor.timeline.stray).toHaveText('.');
  });
});
