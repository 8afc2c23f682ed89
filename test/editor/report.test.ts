import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { beforeAll, test } from 'vitest';
import { sendRequest } from '../../src/exchange/send';
import { unzipFile } from '../report/harness';
import { launchBrowser } from '../support/browser';
import { runCli } from '../support/cli';
import { scratchDir } from '../support/files';
import { startLlamaServer } from '../support/llama-server';
import { describeWith } from '../support/programs';
import { loadScript, scriptedRequest } from '../support/scripted-model';
import { requestRecord } from '../support/turns';
import { TURN_FILES, turnSteps } from './turn-steps';
import { expect, startWorkbench, type Workbench } from './workbench';

const MAIL = 'someone@private.example';
const EARLIER = 'The codename is Nightjar.';
const TRIALS = { timeout: 120_000 };
const SLOW = `${'x'.repeat(60)}!`;

const SERVER_WAS_DOWN = [
  { type: 'header', format: 'tokenscope', version: 1, source: 'proxy' },
  requestRecord(scriptedRequest()),
  { type: 'end', reason: 'unreachable' },
]
  .map((record) => `${JSON.stringify(record)}\n`)
  .join('');

/** The model calls its tool only where the conversation holds this word, and otherwise says nothing. */
function scriptThatNeeds(word: string) {
  const script = loadScript('prefers-compact');
  const opening = `{% if '${word}' in (messages | tojson) %}<|im_middle|>{% else %}<|im_system|>{% endif %}`;
  script.template = script.template.replace(/<\|im_middle\|>(?=\{% endif -%\}$)/, opening);
  script.next['<|im_system|>'] = { '<|im_end|>': 1 };
  return script;
}

// The tests are one sitting, in order, since each start of the editor is slow.
describeWith(['code-server', 'chromium', 'llama-7423', 'llama-9222'], 'exporting a report', () => {
  let editor: Workbench;
  let serverUrl: string;
  let reports: string;
  let zip: string;
  const button = (name: string) => editor.webview().getByRole('button', { name, exact: true });
  const status = () => editor.webview().getByRole('status');
  const replaced = (text: string) => editor.webview().getByRole('row').filter({ hasText: text });
  const everything = (path = zip) => Object.values(unzipFile(path)).join('\n');
  const region = (name: string) => editor.webview().getByRole('region', { name });
  const whole = () => editor.webview().getByRole('switch', { name: 'Include the whole conversation' });
  const savedPreviews = () =>
    join(editor.userDataDir, 'User', 'globalStorage', 'tokenscope.tokenscope', 'previews');
  const box = () => editor.webview().getByRole('textbox', { name: 'More to redact' });
  async function add(text: string) {
    await box().fill(text);
    await box().press('Enter');
  }
  async function exportAgain() {
    rmSync(reports, { recursive: true, force: true });
    await editor.closeEditors();
    await editor.runCommand('File: Focus on Files Explorer');
    await editor.openFile('again.tokens.jsonl');
    await editor.timeline.header.getByRole('button', { name: 'Export report' }).click();
    await expect(region('Public text')).toBeVisible();
    zip = join(reports, readdirSync(reports)[0]!);
  }
  async function expectClipboardAndPreviewToMatchZip() {
    const text = unzipFile(zip)['report.md'];
    await expect.poll(editor.clipboard).toBe(text);
    expect(await region('Issue text').locator('pre').textContent()).toBe(text);
  }

  beforeAll(async () => {
    serverUrl = (await startLlamaServer({ build: 7423, script: 'prefers-compact' })).url;
    const request = scriptedRequest();
    request.messages.at(-1).content += ` Mail ${MAIL} on Bluebird, ACME-4711. ${SLOW}`;
    request.messages.unshift({ role: 'system', content: EARLIER });
    const body = JSON.stringify(request);
    const trace = readFileSync(
      await sendRequest({ upstream: { url: serverUrl }, body, out: { dir: scratchDir() } }),
    );
    reports = join(scratchDir(), 'reports');
    editor = await startWorkbench({
      files: {
        'turn.tokens.jsonl': trace,
        'again.tokens.jsonl': trace,
        'down.tokens.jsonl': SERVER_WAS_DOWN,
        ...TURN_FILES,
      },
      settings: { 'tokenscope.reports.folder': reports, 'tokenscope.redactionPatterns': ['ACME-\\d+'] },
    });
    await editor.page.setViewportSize({ width: 1366, height: 768 });
  });

  test('one click on the dot finding gives a zip that shows the dot on the server and in a browser', async () => {
    await editor.openFile('turn.tokens.jsonl');
    const exportButton = editor.timeline.findings.getByRole('button', { name: 'Export report' }).first();
    await expect(exportButton).toBeVisible();
    await editor.screenshot('report-button');
    await exportButton.click();
    await expect(status()).toContainText('The zip is written');
    zip = join(reports, readdirSync(reports)[0]!);
    await expectClipboardAndPreviewToMatchZip();
    expect(everything()).not.toMatch(/private\.example|ACME-4711|Nightjar|Throw away|Bluebird/);
    await expect(region('Public text')).toContainText(/at the fault\.git checkout -f.*execute_command/s);
    await expect(region('Public text').locator('pre').first()).toBeInViewport();
    await button('Reproduce').click();
    await expect(status()).toContainText('That needs a server');
    await expect(editor.webview().getByRole('link').first()).toHaveAttribute(
      'href',
      /^https:\/\/github.com\/ggml-org\/llama.cpp\/issues\/new\?/,
    );
    await editor.screenshot('report-dark');

    const folder = scratchDir();
    for (const [name, text] of Object.entries(unzipFile(zip))) writeFileSync(join(folder, name), text);
    const reply = JSON.parse(execFileSync('sh', [join(folder, 'reproduce.sh'), serverUrl]).toString());
    expect(reply.choices[0].message.tool_calls[0].function.arguments).toContain('".git');

    const page = await (await launchBrowser()).newPage({ offline: true });
    const requests: string[] = [];
    page.on('request', (request) => /^(file|data):/.test(request.url()) || requests.push(request.url()));
    await page.goto(pathToFileURL(join(folder, 'timeline.html')).href);
    await expect(page.getByRole('region', { name: 'Findings' })).toContainText('stray');
    await expect(page.getByRole('listbox').locator('mark.stray')).toHaveText('.');
    await expect(page.getByRole('button', { name: 'Export report' })).toHaveCount(0);
    expect(requests).toEqual([]);
    await page.context().browser()?.close();
  });

  test('undo, add and the switches rewrite the zip, its copy and the clipboard, though the trace is gone', async () => {
    const copy = join(editor.folder, basename(zip));
    await button('Save As…').click();
    await editor.prompt('Save the report');
    await expect(editor.page.locator('.quick-input-box input')).toHaveValue(/\.zip$/);
    await editor.page.locator('.quick-input-widget').getByRole('button', { name: 'OK' }).click();
    await expect(status()).toContainText('The copy is saved');
    writeFileSync(join(editor.folder, 'turn.tokens.jsonl'), '');

    await whole().click();
    await expect(replaced('ACME-\\d+')).toContainText(/[1-9]In the settings/);
    await expect(editor.webview().getByRole('list', { name: 'Warnings' })).toContainText('Redaction changed');
    await replaced(MAIL).getByRole('button', { name: 'Undo' }).click();
    await expect(replaced(MAIL)).toContainText('Not redacted');
    expect(everything()).toContain(MAIL);
    await add('Bluebird');
    await expect(replaced('Bluebird')).toContainText('REDACTED_');
    await expect(box()).toHaveValue('');
    expect(everything()).not.toContain('Bluebird');
    await expectClipboardAndPreviewToMatchZip();

    const leftOut = editor.webview().getByRole('checkbox', { name: 'Leave the conversation out' });
    await leftOut.click();
    await expect(leftOut).toBeChecked();
    expect(everything()).not.toContain(MAIL);
    await expectClipboardAndPreviewToMatchZip();
    await whole().click();
    await expect(whole()).toBeChecked();
    await expect(leftOut).not.toBeChecked();
    expect(everything()).toContain(EARLIER);
    await expectClipboardAndPreviewToMatchZip();
    await add('checkout');
    await expect(replaced('checkout')).toContainText('REDACTED_');
    expect(readdirSync(reports)).toHaveLength(1);
    expect(readFileSync(copy).equals(readFileSync(zip))).toBe(true);
  });

  test('after a reload it is back with its choices, which only the user can read', async () => {
    const before = readFileSync(zip);
    await editor.reload();
    await expect(status()).toContainText('as you left it', { timeout: 60_000 });
    await expect(whole()).toBeChecked();
    await expect(replaced(MAIL)).toContainText('Not redacted');
    await expect(replaced('Bluebird')).toContainText('REDACTED_');
    expect(readFileSync(zip).equals(before)).toBe(true);
    const stored = readdirSync(savedPreviews(), { recursive: true, encoding: 'utf8' });
    expect(stored.map((name) => statSync(join(savedPreviews(), name)).mode & 0o077)).toEqual([0, 0, 0]);

    await whole().click();
    await expect(whole()).not.toBeChecked();
    expect(everything()).not.toMatch(/Nightjar|Bluebird/);
    expect(readFileSync(join(editor.folder, basename(zip))).equals(readFileSync(zip))).toBe(true);
    await expectClipboardAndPreviewToMatchZip();
  });

  test('a word or a pattern that matches nothing says so', async () => {
    await add('Kingfisher ');
    await expect(status()).toContainText('The text matches nothing');
    await expect(status()).toHaveClass(/warning/);
    await expect(box()).toHaveValue('');
    await editor.screenshot('report-no-match');
    await editor.webview().getByRole('checkbox', { name: 'Regular expression' }).check();
    await add('^HASH_SALT=.*$');
    await expect(status()).toContainText('matches nothing');
    await expect(replaced('HASH_SALT').getByRole('cell').nth(1)).toHaveText('0');
  });

  test('a slow pattern can be cancelled and a bad one is refused, and neither changes the zip', async () => {
    const before = readFileSync(zip);
    await add('(x+x+)+y');
    await button('Cancel').click();
    await expect(status()).toContainText('Cancelled');
    await add('(open');
    await expect(status()).toContainText(/is not valid.*as before/);
    await expect(box()).toHaveValue('(open');
    expect(readFileSync(zip).equals(before)).toBe(true);
    await editor.setTheme('light');
    await editor.screenshot('report-light');
  });

  test('its files can be viewed, and the zip opens from the explorer', async () => {
    await editor.webview().getByRole('checkbox', { name: 'Regular expression' }).uncheck();
    writeFileSync(join(editor.folder, 'earlier.zip'), readFileSync(zip));
    await whole().click();
    await expect(whole()).toBeChecked();
    await add('.git');
    await expect(editor.webview().getByRole('list', { name: 'Warnings' })).toContainText('recompute');
    await button('request.json').click();
    await expect(editor.page.locator('.editor-instance .view-lines')).toContainText('REDACTED_');
    await editor.runCommand('View: Close Editor');
    await button('timeline.html').click();
    await expect(editor.timeline.findings).toContainText('stray');
    await editor.closeEditors();
    await expect.poll(() => readdirSync(savedPreviews())).toEqual([]);
    await editor.row('earlier.zip').click({ button: 'right' });
    const item = editor.page.getByRole('menuitem', { name: 'Open in Tokenscope' });
    await item.hover();
    await editor.page.keyboard.press('Enter');
    await expect(editor.timeline.findings).toContainText('stray');
    await editor.timeline.flow.getByText('REDACTED_').first().click();
    await expect(editor.timeline.inspector).toContainText('held private text');
    await editor.screenshot('report-reopened');
    // A dismissal takes along all that was said of the value. With one rule off, another still finds the forced token.
    for (const [title, left] of [
      ['Dismiss for this tool and argument', []],
      ['Switch off this rule', [/was overridden/]],
    ] as const) {
      const evidence = button('Evidence').first();
      if ((await evidence.getAttribute('aria-expanded')) === 'false') await evidence.click();
      await button(title).first().click();
      await expect(editor.timeline.findings.getByRole('listitem')).toHaveText([...left]);
      await expect(editor.timeline.stray).toHaveCount(left.length);
      await editor.toast('in every transcript').getByRole('button', { name: 'Undo' }).click();
      await expect(editor.timeline.findings.getByRole('listitem').first()).toContainText('stray');
    }

    await editor.timeline.header.getByRole('button', { name: 'Export report' }).click();
    await expect(status()).toContainText('The zip is written');
    await editor.closeEditors();
    await editor.runCommand('Tokenscope: Open Transcript');
    await editor.answer('A file');
    await editor.page.locator('.quick-input-list').getByText(basename(zip)).click();
    await expect(editor.timeline.findings).toContainText('impossible to recompute');
    await editor.closeEditors();
  });

  test('a server that was not running gets no link to a bug form', async () => {
    await editor.openFile('down.tokens.jsonl');
    await editor.timeline.header.getByRole('button', { name: 'Export report' }).click();
    await expect(editor.webview().getByRole('note')).toContainText(/server/);
    await expect(editor.webview().getByRole('link')).toHaveCount(0);
    await expect(editor.timeline.header).not.toContainText('GitHub');
    await editor.screenshot('report-no-form');
    await editor.closeEditors();
  });

  test('a dismissal that names only a rule hides it for every tool, and can be restored', async () => {
    await editor.openFile('again.tokens.jsonl');
    await expect(editor.timeline.stray).toHaveText('.');
    editor.setSetting('tokenscope.dismissedFindings', [{ rule: 'anomalous-prefix' }]);
    await button('1 dismissal').click();
    await expect(editor.timeline.findings).toContainText('dismissed for every tool');
    await expect(editor.timeline.stray).toHaveCount(0);
    await button('Restore').click();
    await expect(editor.timeline.stray).toHaveText('.');
    expect(editor.settings()).not.toHaveProperty(['tokenscope.dismissedFindings']);
  });

  test('a second export makes a new zip, and a bad pattern in the settings writes none', async () => {
    const earlier = readdirSync(reports).length;
    await editor.showSideBar();
    await editor.row('again.tokens.jsonl').click();
    await editor.timeline.header.getByRole('button', { name: 'Export report' }).click();
    await expect(status()).toContainText('The zip is written');
    expect(readdirSync(reports)).toHaveLength(earlier + 1);
    await editor.runCommand('View: Close Editor');

    editor.setSetting('tokenscope.redactionPatterns', ['(open']);
    rmSync(reports, { recursive: true });
    await editor.reload();
    await expect(editor.timeline.findings).toContainText('stray');
    await editor.runCommand('Tokenscope: Export Report');
    await expect(editor.toast('tokenscope.redactionPatterns')).toContainText('no report was written');
    expect(existsSync(reports)).toBe(false);
    editor.setSetting('tokenscope.redactionPatterns', []);
    await editor.clearToasts();
  });

  turnSteps(() => ({ editor, server: serverUrl }));

  test('with a server, one click finds a request in other words that has the fault', async () => {
    await editor.connect(serverUrl);
    await expect(editor.toast('Connected')).toBeVisible();
    await editor.clearToasts();
    await exportAgain();
    await expect(status()).toContainText('reproduced the fault in 20 of 20 runs', TRIALS);
    expect(unzipFile(zip)['request.json']).toContain('Call the tool execute_command');
    expect(everything()).not.toMatch(/Bluebird|Throw away/);
    await expectClipboardAndPreviewToMatchZip();
    await editor.screenshot('report-reproduced');
  });

  test('a fault that needs a word is shrunk and shown, and one more click includes it', async () => {
    await editor.runCommand('Tokenscope: Disconnect');
    ({ url: serverUrl } = await startLlamaServer({ build: 7423, script: scriptThatNeeds('Bluebird') }));
    await editor.connect(serverUrl);
    await expect(editor.toast('Connected')).toBeVisible();
    await editor.clearToasts();
    await exportAgain();
    await expect(status()).toContainText('The fault needs some of your text', TRIALS);
    await expect(region('Reproduction')).toContainText(/shrunk, reproduced the fault in 20 of 20.*Bluebird/s);
    expect(everything()).not.toContain('Bluebird');
    await editor.screenshot('report-offer');

    const offered = await region('Reproduction').locator('pre').textContent();
    await button('Include It').click();
    await expect(region('Public text')).toContainText('Bluebird');
    expect(unzipFile(zip)['request.json']).toBe(offered);
    expect(everything()).not.toMatch(/Nightjar|Throw away/);
    await expectClipboardAndPreviewToMatchZip();
    expect(await editor.clipboard()).toContain('reproduced the fault in 20 of 20 runs');
    await editor.screenshot('report-included');
    await button('Take It Out').click();
    await expect(button('Include It')).toBeVisible();
    expect(everything()).not.toContain('Bluebird');
  });

  test('a shrink that the turn has saved is offered at once, with no server', async () => {
    await editor.runCommand('Tokenscope: Disconnect');
    await expect(editor.toast('Disconnected')).toBeVisible();
    const [trace, out] = [join(editor.folder, 'again.tokens.jsonl'), join(scratchDir(), 'small.json')];
    expect((await runCli(['shrink', trace, '--upstream', serverUrl, '--out', out])).code).toBe(0);
    await exportAgain();
    await expect(region('Reproduction')).toContainText(/shrunk, has not been run.*Bluebird/s);
    expect(everything()).not.toContain('Bluebird');
  });
});
