import { join } from 'node:path';
import { expect } from '@playwright/test';
import { it } from 'vitest';
import { comparePage } from '../../src/app/compare';
import { describeWith } from '../support/programs';
import { user, writeRun } from '../support/runs';
import { useTimeline } from './harness';

describeWith(['chromium'], 'the page of a comparison', () => {
  const { openResult } = useTimeline();

  async function open(...answers) {
    const path = writeRun(
      answers.map((content) => ({ messages: [user('go')], reply: { role: 'assistant', content } })),
    );
    const [a, b] = [
      { path, turn: 't000' },
      { path: join(path, 't001.tokens.jsonl'), turn: 't001' },
    ];
    const { blocks, places } = await comparePage({ a, b, ownFolders: [] });
    return { a, b, ...(await openResult({ blocks, look: 'wide', state: places })) };
  }

  it('gives the editor its turns to keep, and asks for either in the timeline', async () => {
    const { a, b, page, received } = await open('Yes', 'No');
    await page.getByRole('button', { name: 'Show B in the timeline' }).click();
    await expect.poll(() => received).toEqual(['b']);
    expect(await page.evaluate('JSON.parse(sessionStorage.state)')).toEqual({ a, b });
  });

  it('keeps outside text as text', async () => {
    const { page } = await open('"><img src=x>\u202E', '</div><script>`<b>`');
    const main = page.getByRole('main');
    await expect(main).toContainText('"><img src=x>U+202E');
    await expect(main).toContainText('</div><script>`<b>`');
    await expect(main.locator('img, script, b')).toHaveCount(0);
    await expect(main).not.toContainText('\u202E');
  });
});
