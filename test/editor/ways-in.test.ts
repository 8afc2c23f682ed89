import { appendFileSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { beforeAll, test } from 'vitest';
import { ROOT } from '../../scripts/paths';
import { fixture } from '../support/files';
import { describeWith } from '../support/programs';
import { calling, result, user } from '../support/runs';
import { expect, startWorkbench, type Workbench } from './workbench';

const trace = () => readFileSync(join(ROOT, 'media', 'demo', 'dot-prefix.tokens.jsonl'), 'utf8');
const dump = () => readFileSync(fixture('cases', 'dot-git-token-dump', 'input.txt'), 'utf8');
const log = () => readFileSync(fixture('recordings', 'b7423-verbose-dot-prefix', 'server.log'), 'utf8');

// The tests are one sitting, in order, since each start of the editor is slow.
describeWith(['code-server', 'chromium'], 'the ways into a saved transcript', () => {
  let editor: Workbench;
  const button = (name: string) => editor.webview().getByRole('button', { name, exact: true });
  const tab = () => editor.page.locator('.tab.active');
  const pastes = () =>
    readdirSync(join(editor.userDataDir, 'User', 'globalStorage', 'tokenscope.tokenscope', 'pastes'));

  async function openClipboard(text: string) {
    await editor.page.evaluate(`navigator.clipboard.writeText(${JSON.stringify(text)})`);
    await editor.runCommand('Tokenscope: Open Clipboard');
  }

  async function openFromExplorer(name: string) {
    await editor.row(name).click({ button: 'right' });
    const item = editor.page.getByRole('menuitem', { name: 'Open in Tokenscope' });
    // A menu ignores clicks for its first moments.
    await item.hover();
    await editor.page.keyboard.press('Enter');
  }

  beforeAll(async () => {
    editor = await startWorkbench({
      files: {
        'server.log': '',
        'issue.md': `${dump().replace('checkout', 'status')}Up to here.\n`,
        'packed.tokens.jsonl.gz': gzipSync(trace()),
        'from-gpu/1.tokens.jsonl': trace(),
        '5f3a.json': JSON.stringify([user('Fix the cart'), calling(['a', 'ls']), result('a', 'cart.py')]),
        'browser.har': '',
        'sources/main.c': 'int main() {}\n',
      },
    });
  });

  test('a clipboard with no transcript says what can be opened, and is not kept', async () => {
    await openClipboard('');
    await expect(editor.toast('It is empty')).toContainText(/Cannot read the clipboard.*Tokenscope opens/);
    await openClipboard('correct horse battery staple');
    await expect(editor.toast('recognisable')).toContainText('Tokenscope opens');
    await editor.screenshot('clipboard-refused');
    expect(pastes()).toEqual([]);
    await editor.clearToasts();
  });

  test('a pasted dump opens, and is stepped to its finding', async () => {
    const { flow, inspector, stray } = editor.timeline;
    await openClipboard(`It does this:\n\n\`\`\`\n${dump()}\`\`\`\n`);
    await expect(tab()).toContainText('Clipboard, ');
    await expect(stray).toHaveText('.');
    await flow.getByText('Let').click();
    await expect(inspector).toContainText('9413');
    await button('Next token').click();
    await expect(inspector).toContainText('1019');
    await button('Next finding').click();
    await expect(inspector).toContainText('6082');
    await editor.screenshot('pasted-dump');
  });

  test('a search finds a token by its text', async () => {
    const search = editor.webview().getByRole('searchbox', { name: 'Search' });
    await search.fill('cwd');
    await search.press('Enter');
    await expect(editor.timeline.inspector).toContainText('80816');
    await editor.screenshot('search');
  });

  test('the paste survives a reload', async () => {
    await editor.reload();
    await expect(editor.timeline.flow).toContainText('checkout');
  });

  test('a selection opens alone', async () => {
    await editor.openFile('issue.md');
    await editor.page.locator('.view-line').first().click();
    await editor.page.keyboard.press('Control+Home');
    await editor.page.keyboard.press('ArrowDown');
    await editor.page.keyboard.press('Control+Shift+End');
    await editor.runCommand('Tokenscope: Open Selection in Tokenscope');
    await expect(tab()).toContainText('issue.md from line 2');
    await expect(editor.timeline.flow).toContainText('status');
    await expect(editor.timeline.flow).not.toContainText('Let');
  });

  test('a log is watched from before its first line, and followed as it grows', async () => {
    await openFromExplorer('server.log');
    await expect(editor.webview().getByRole('alert')).toContainText('Cannot read server.log. It is empty.');
    await editor.screenshot('empty-log');
    const cut = log().search(/next token: +\d+ ' edits'/);
    appendFileSync(join(editor.folder, 'server.log'), log().slice(0, cut));
    await expect(editor.timeline.flow).toContainText('Discard');
    await expect(editor.timeline.flow).not.toContainText('checkout');
    appendFileSync(join(editor.folder, 'server.log'), log().slice(cut));
    await expect(editor.timeline.stray).toHaveText('.');
    appendFileSync(join(editor.folder, 'server.log'), log());
    await expect(editor.timeline.turn).toHaveValue('1');
  });

  test('a folder opens from the explorer and is followed, unless it is no capture', async () => {
    await openFromExplorer('sources');
    await expect(editor.toast('sources is not a capture')).toBeVisible();
    await openFromExplorer('from-gpu');
    await expect(tab()).toContainText('from-gpu');
    await expect(editor.timeline.stray).toHaveText('.');
    writeFileSync(join(editor.folder, 'from-gpu', '2.tokens.jsonl'), trace());
    await expect(editor.timeline.turn).toHaveValue('1');
  });

  test('the explorer offers to open a .har and a saved conversation', async () => {
    await openFromExplorer('browser.har');
    await expect(editor.webview().getByRole('alert')).toContainText('Cannot read browser.har. It is empty.');
    await openFromExplorer('5f3a.json');
    await expect(editor.webview().getByRole('region', { name: 'Results' })).toContainText('cart.py');
  });

  test('there is a way back to the text, also of a compressed trace', async () => {
    await editor.openFile('packed.tokens.jsonl.gz');
    await editor.page.getByRole('button', { name: 'Show as Text' }).click();
    await expect(editor.page.locator('.view-lines').first()).toContainText('"format":"tokenscope"');
  });

  test('an untitled document opens whole', async () => {
    await editor.runCommand('Tokenscope: Open Transcript');
    await editor.answer('This document');
    await expect(tab()).toContainText('Untitled-1, ');
    await expect(editor.timeline.findings).toContainText('Cause: grammar');
  });

  test('the side bar lists what was opened, and a row opens its file', async () => {
    await editor.showSideBar();
    await expect(editor.row('Clipboard, ')).toBeVisible();
    await editor.row('server.log').click();
    await expect(tab()).toContainText('server.log');
    await expect(editor.timeline.run).toContainText('2 turns');
    await expect(editor.row('Fix the cart')).toContainText('5f3a.json');
    await editor.screenshot('recent');

    await editor.row('Clipboard, ').hover();
    await editor.row('Clipboard, ').getByRole('button', { name: 'Remove from Recent' }).click();
    await expect(editor.row('Clipboard, ')).toHaveCount(0);
    expect(editor.hostLog()).not.toMatch(/\[error\].*\n.*tokenscope\.tokenscope/);
  });

  test('Reopen With shows a file of any name, and its refusal leads back to the text', async () => {
    await editor.openFile('sources/main.c');
    await editor.runCommand('View: Reopen Editor With...');
    await editor.answer('Tokenscope');
    await expect(editor.webview().getByRole('alert')).toContainText('Cannot read main.c. Nothing in it');
    await button('Show as text').click();
    await expect(editor.page.locator('.view-lines').first()).toContainText('main()');
  });
});
