import { expect, type FrameLocator, type Locator, type Page } from '@playwright/test';
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { launchBrowser } from './browser';
import { startCodeServer } from './code-server';
import { scratchDir } from './files';

const THEMES = {
  dark: { name: 'Dark Modern', className: 'vs-dark' },
  light: { name: 'Light Modern', className: 'vs' },
  'high-contrast': { name: 'Dark High Contrast', className: 'hc-black' },
};
const PATIENCE_MS = 60_000;
const ATTEMPT_MS = 4_000;

export interface EditorOptions {
  settings?: Record<string, unknown>;
  /** The open folder's content, by relative path. */
  files?: Record<string, string | Uint8Array>;
  /** An extension to install in place of out/tokenscope.vsix. */
  vsix?: string;
  /** Opens the folder in Restricted Mode. */
  untrusted?: boolean;
}

export interface Editor {
  page: Page;
  folder: string;
  userDataDir: string;
  /** Runs a command by its whole title in the palette, such as `Tokenscope: Connect`. */
  runCommand(title: string): Promise<void>;
  /** Types into the open input box or quick pick, and presses Enter. */
  answer(text: string): Promise<void>;
  openFile(name: string): Promise<void>;
  /** The content of the visible webview. */
  webview(): FrameLocator;
  setTheme(theme: keyof typeof THEMES): Promise<void>;
  reload(): Promise<void>;
  hostLog(): string;
  stop(): Promise<void>;
}

const quickInput = (page: Page) => page.locator('.quick-input-box input:visible');

function row(page: Page, label: string): Locator {
  const title = page.locator('.label-name').getByText(label, { exact: true });
  return page.locator('.quick-input-list .monaco-list-row').filter({ has: title }).first();
}

/** A command's question reuses the element of the palette, which may not have closed yet. */
async function questionShown(page: Page): Promise<void> {
  await expect(quickInput(page)).not.toHaveValue(/^>/, { timeout: PATIENCE_MS });
}

/** Chooses a row of the palette. A window that is still starting drops keys or lacks the row, so it tries again. */
async function choose(page: Page, query: string, label: string): Promise<void> {
  const input = quickInput(page);
  await expect(async () => {
    if (await input.isVisible()) await input.press('Escape', { timeout: ATTEMPT_MS });
    await page.keyboard.press('F1');
    await input.fill(query, { timeout: ATTEMPT_MS });
    await row(page, label).click({ timeout: ATTEMPT_MS });
  }, `Choosing "${label}" in the palette`).toPass({ timeout: PATIENCE_MS });
}

async function workbenchReady(page: Page): Promise<void> {
  await page.locator('.monaco-workbench .statusbar-item').first().waitFor();
  await page.waitForFunction(() => performance.getEntriesByName('code/didStartWorkbench').length > 0);
}

function writeFolder(files: NonNullable<EditorOptions['files']>): string {
  const folder = join(scratchDir(), 'workspace');
  mkdirSync(folder);
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
  return folder;
}

/** The packaged extension in code-server, open in Chromium. */
export async function startEditor({ files = {}, ...options }: EditorOptions = {}): Promise<Editor> {
  const folder = writeFolder(files);
  const server = await startCodeServer(options);
  const browser = await launchBrowser();
  const page = await browser.newPage({
    viewport: { width: 1440, height: 900 },
    permissions: ['clipboard-read', 'clipboard-write'],
  });
  page.setDefaultTimeout(PATIENCE_MS);
  await page.goto(`${server.url}/?folder=${encodeURIComponent(folder)}`);
  await workbenchReady(page);

  return {
    page,
    folder,
    userDataDir: server.userDataDir,
    hostLog: server.hostLog,
    runCommand: (title) => choose(page, `>${title}`, title),
    webview: () => page.frameLocator('iframe.webview.ready:visible').frameLocator('#active-frame'),

    async answer(text) {
      await questionShown(page);
      await quickInput(page).fill(text);
      await quickInput(page).press('Enter');
    },

    async openFile(name) {
      const label = name.split('/').at(-1)!;
      await choose(page, name, label);
      await page
        .locator(`.tab.active[data-resource-name=${JSON.stringify(label)}]`)
        .first()
        .waitFor();
    },

    async setTheme(theme) {
      const { name, className } = THEMES[theme];
      // A webview that finishes loading takes the focus, which closes the question.
      await expect(async () => {
        await choose(page, '>Preferences: Color Theme', 'Preferences: Color Theme');
        await expect(quickInput(page)).not.toHaveValue(/^>/, { timeout: 10_000 });
        await quickInput(page).fill(name, { timeout: 5000 });
        await row(page, name).click({ timeout: 5000 });
      }).toPass({ timeout: 2 * PATIENCE_MS });
      await quickInput(page).waitFor({ state: 'hidden' });
      await page.locator(`.monaco-workbench.${className}`).waitFor();
    },

    async reload() {
      await Promise.all([
        page.waitForEvent('load'),
        choose(page, '>Reload Window', 'Developer: Reload Window'),
      ]);
      await workbenchReady(page);
    },

    async stop() {
      await browser.close();
      await server.stop();
    },
  };
}
