/** Opens the bundled timeline in Chromium, as a plain page or as an editor would host it. */
import type { Browser, BrowserContextOptions } from '@playwright/test';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { afterAll, afterEach, beforeAll, expect } from 'vitest';
import { buildBundle } from '../../scripts/bundles';
import { DIST } from '../../scripts/paths';
import { type DocumentPage, webviewHtml } from '../../src/view/html';
import { renderPage } from '../../src/view/page';
import type { ToView } from '../../src/view/protocol';
import { TimelineSession } from '../../src/view/session';
import { launchBrowser } from '../support/browser';
import { scratchDir } from '../support/files';
import { sourceOf } from '../view/turns';
import type { TurnSource } from '../../src/view/turn-source';

const EDITOR_API = `window.acquireVsCodeApi = () => ({
  postMessage: (message) => void toHost(message),
  getState: () => JSON.parse(sessionStorage.state ?? 'null'),
  setState: (state) => void (sessionStorage.state = JSON.stringify(state)),
});`;

/** Call it inside a suite. An uncaught error or a request to the network fails the test. */
export function useTimeline() {
  let browser: Browser;
  const problems: string[] = [];

  beforeAll(async () => {
    await buildBundle('webview');
    browser = await launchBrowser();
  });
  afterEach(async () => {
    await Promise.all(browser.contexts().map((context) => context.close()));
    expect(problems.splice(0)).toEqual([]);
  });
  afterAll(() => browser.close());

  async function prepare(html: string, options: BrowserContextOptions = {}) {
    const file = join(scratchDir(), 'timeline.html');
    writeFileSync(file, html);
    const page = await browser.newPage({ viewport: { width: 1100, height: 640 }, ...options });
    page.on('pageerror', (error) => problems.push(error.message));
    page.on('request', (request) => /^(file|data):/.test(request.url()) || problems.push(request.url()));
    return { page, url: pathToFileURL(file).href };
  }

  async function openPage(source: TurnSource, options?: BrowserContextOptions) {
    const [script, style] = ['js', 'css'].map((type) => readFileSync(join(DIST, `webview.${type}`), 'utf8'));
    return openHtml(renderPage(source, { script: script!, style: style! }, 'abc'), options);
  }

  async function openHtml(html: string, options?: BrowserContextOptions) {
    const { page, url } = await prepare(html, options);
    await page.goto(url);
    return page;
  }

  async function openHosted(source: TurnSource, options?: BrowserContextOptions, result?: DocumentPage) {
    const uri = (name: string) => pathToFileURL(join(DIST, name)).href;
    const assets = { scriptUri: uri('webview.js'), styleUri: uri('webview.css') };
    const html = webviewHtml({ ...assets, nonce: 'abc', cspSource: 'file:', path: '/capture', result });
    const { page, url } = await prepare(html, options);
    const received: unknown[] = [];
    // As in the editor, a message to a view that is gone is lost.
    const session = new TimelineSession(source, (message) => {
      page
        .evaluate((json) => window.postMessage(JSON.parse(json), '*'), JSON.stringify(message))
        .catch(() => {});
    });
    await page.exposeFunction('toHost', (message: unknown) => {
      received.push(message);
      if (!result) session.handle(message);
    });
    await page.addInitScript(EDITOR_API);
    await page.goto(url);
    const tell = (message: ToView) =>
      page.evaluate((sent) => window.postMessage(sent, '*'), message as object);
    return { page, session, received, tell };
  }

  const openResult = (result: DocumentPage) => openHosted(sourceOf(), undefined, result);

  return { openPage, openHtml, openHosted, openResult };
}
