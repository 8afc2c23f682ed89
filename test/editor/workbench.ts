import { expect as playwrightExpect, type Locator, type Page } from '@playwright/test';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import OpenAI from 'openai';
import { afterEach } from 'vitest';
import { ROOT } from '../../scripts/paths';
import { stopProxy } from '../../src/proxy/control/client';
import { cleanUpLater } from '../support/cleanup';
import { type Editor, type EditorOptions, startEditor } from '../support/editor';
import { freePort, scratchDir } from '../support/files';
import { scriptedRequest } from '../support/scripted-model';

export const expect = playwrightExpect.configure({ timeout: 20_000 });

let openPage: Page | undefined;

afterEach(async ({ task }) => {
  if (task.result?.state !== 'fail') return;
  await openPage?.screenshot({
    path: join(ROOT, 'out', 'failures', `${task.name.replace(/\W+/g, '-')}.png`),
  });
});

export const statusItem = (page: Page) => page.locator('[id="tokenscope.tokenscope.status"]');

export type Workbench = Awaited<ReturnType<typeof startWorkbench>>;

function parts(editor: Editor) {
  const { page } = editor;
  const toasts = page.locator('.notifications-toasts .notification-list-item');
  const view = editor.webview();
  const row = (text: string | RegExp) =>
    page.locator('.part.sidebar').getByRole('treeitem').filter({ hasText: text });
  const run = view.getByRole('region', { name: 'Run', exact: true });
  /** A turn's row in the run, by its number. */
  const turnRow = (number: number) =>
    run
      .locator('.story-slot')
      .filter({ has: view.locator('.story-number').getByText(String(number), { exact: true }) });
  async function chooseFor(target: Locator, title: string) {
    const entry = page.getByRole('menuitem', { name: title });
    await expect(async () => {
      await target.first().click({ button: 'right' });
      // A menu ignores clicks for a moment after it opens.
      await entry.click({ delay: 200, timeout: 2000 });
      await expect(entry).toBeHidden({ timeout: 2000 });
    }).toPass();
  }
  const settingsFile = join(editor.userDataDir, 'Machine', 'settings.json');
  const settings = () => JSON.parse(readFileSync(settingsFile, 'utf8'));
  return {
    timeline: {
      body: view.locator('body'),
      header: view.locator('header'),
      flow: view.getByRole('listbox'),
      stray: view.getByRole('listbox').locator('mark.stray'),
      /** With the header, which holds Export report. */
      findings: view.locator('.summary'),
      run,
      turnRow,
      gaps: view.getByRole('option', { name: /tokens? withheld/ }),
      inspector: view.getByRole('complementary', { name: 'Inspector' }),
      turn: view.getByRole('combobox', { name: 'Turn' }),
    },
    status: statusItem(page),
    sideBar: page.locator('.part.sidebar'),
    toast: (text: string | RegExp) => toasts.filter({ hasText: text }).first(),
    row,
    chooseInMenu: (rowText: string | RegExp, title: string) => chooseFor(row(rowText), title),
    chooseForTurn: (number: number, title: string) => chooseFor(turnRow(number), title),
    /** For the turn on show. */
    async chooseInMore(title: string) {
      await view.getByRole('button', { name: 'More actions' }).click();
      await view.getByRole('menuitem', { name: title }).click();
    },
    settings,
    setSetting: (name: string, value: unknown) =>
      writeFileSync(settingsFile, JSON.stringify({ ...settings(), [name]: value })),
    prompt: (title: string) => expect(page.locator('.quick-input-title')).toContainText(title),
    clipboard: () => page.evaluate('navigator.clipboard.readText()'),
    clearToasts: () => editor.runCommand('Notifications: Clear All Notifications'),
    closeEditors: () => editor.runCommand('View: Close All Editors'),
    showSideBar: () => editor.runCommand('Tokenscope: Focus on Tokenscope View'),
    async screenshot(name: string) {
      if (process.env.TOKENSCOPE_SCREENSHOTS !== '1') return;
      await page.screenshot({ path: join(ROOT, 'out', 'screenshots', `${name}.png`) });
    },
  };
}

/** An editor with a proxy port and a captures folder of its own. Its proxy is detached, so it is ended here. */
export async function startWorkbench({ settings, ...options }: EditorOptions = {}) {
  const [port, captures] = [await freePort(), scratchDir()];
  cleanUpLater(() => stopProxy(port));
  const editor = await startEditor({
    ...options,
    settings: {
      'tokenscope.proxy.port': port,
      'tokenscope.captures.folder': captures,
      // Once it is set, no offer of it covers the timeline.
      'tokenscope.proxy.guard': 'off',
      ...settings,
    },
  });
  openPage = editor.page;
  const ui = parts(editor);
  if (!existsSync(join(editor.userDataDir, 'Machine', 'settings.json')))
    throw new Error('The editor has no port of its own.');
  await expect(ui.status).toBeVisible({ timeout: 60_000 });
  return {
    ...editor,
    ...ui,
    port,
    captures,
    address: `http://127.0.0.1:${port}/v1`,
    async connect(url: string) {
      await editor.runCommand('Tokenscope: Connect');
      await ui.prompt('Connect to llama-server');
      await editor.answer(url);
    },
  };
}

/** The `openai` SDK as the agent. Gives the arguments of the call that it received. */
export async function runAgent(baseURL: string, overrides = {}) {
  const client = new OpenAI({ baseURL, apiKey: 'none', maxRetries: 0 });
  const request: OpenAI.ChatCompletionCreateParamsStreaming = scriptedRequest(overrides);
  let received = '';
  for await (const chunk of await client.chat.completions.create(request)) {
    received += chunk.choices[0]?.delta.tool_calls?.[0]?.function?.arguments ?? '';
  }
  return JSON.parse(received);
}
