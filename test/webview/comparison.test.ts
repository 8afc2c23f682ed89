import { join } from 'node:path';
import { expect } from '@playwright/test';
import { it } from 'vitest';
import { comparePage } from '../../src/app/compare';
import { launchBrowser } from '../support/browser';
import { describeWith } from '../support/programs';
import { user, writeRun } from '../support/runs';

describeWith(['chromium'], 'the page of a comparison', () => {
  it('gives the editor its turns to keep, and asks for either in the timeline', async () => {
    const path = writeRun(
      ['Yes', 'No'].map((content) => ({ messages: [user('go')], reply: { role: 'assistant', content } })),
    );
    const [a, b] = [
      { path, turn: 't000' },
      { path: join(path, 't001.tokens.jsonl'), turn: 't001' },
    ];
    const { html } = await comparePage({ a, b, ownFolders: [] });
    const page = await (await launchBrowser()).newPage();
    await page.evaluate(
      'window.sent = []; window.acquireVsCodeApi = () => ({ setState: (state) => sent.push(state), postMessage: (side) => sent.push(side) }); 0',
    );
    await page.setContent(html);
    await page.getByRole('button', { name: 'Show B in the timeline' }).click();
    expect(await page.evaluate('sent')).toEqual([{ a, b }, 'b']);
  });
});
