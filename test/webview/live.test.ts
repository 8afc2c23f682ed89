import { expect as base } from '@playwright/test';
import { it } from 'vitest';
import type { Token } from '../../src/turn/types';
import { header } from '../../src/trace/records';
import { describeWith } from '../support/programs';
import { demoRecords } from '../view/demo';
import { END, GrowingSource, sourceOf, tokenRecords, turnOf, words } from '../view/turns';
import { useTimeline } from './harness';

const expect = base.configure({ timeout: 20_000 });

describeWith(['chromium'], 'the timeline under a host', () => {
  const { openHosted } = useTimeline();

  async function openLive() {
    const source = new GrowingSource();
    const opened = await openHosted(source);
    const feed = (records: Parameters<GrowingSource['push']>[0]) => {
      source.push(records);
      opened.session.refresh();
    };
    const token = (index: number) => opened.page.locator(`[data-token="${index}"]`);
    return { ...opened, source, feed, token };
  }

  it('fills record by record, and selects the finding when it comes', async () => {
    const { page, source, feed, token } = await openLive();
    await expect(page.getByText('No turns yet')).toBeVisible();
    for (const record of demoRecords()) {
      feed([record]);
      const { tokens, end } = source.turn(0);
      if (tokens.count === 0 || end) continue;
      await expect(token(tokens.count - 1).last()).toBeVisible();
      await expect(page.locator('header')).toContainText('Live');
    }
    await expect(page.locator('header')).toContainText('Ended');
    await expect(page.getByRole('option', { selected: true }).locator('mark')).toHaveText('.');
    await expect(page.getByRole('status')).toContainText('Cause: grammar');
  });

  it('leaves the user’s selection alone when a finding comes', async () => {
    const { page, source, feed, token } = await openLive();
    const records = demoRecords();
    do feed([records.shift()!]);
    while (source.turn(0).tokens.count < 4);
    await token(3).click();
    feed(records);
    await expect(page.getByRole('status')).toContainText('Cause: grammar');
    await expect(page.getByRole('heading', { level: 2 })).toHaveText('Token #3');
  });

  it('follows the stream until the user scrolls, and again on request', async () => {
    const { page, feed, token } = await openLive();
    feed([header('proxy'), ...words(3000)]);
    await expect(token(2999)).toBeInViewport();
    await token(2999).hover();
    await page.mouse.wheel(0, -100_000);
    await expect(token(0)).toBeInViewport();
    feed(words(3000, 3000));
    await expect(page.locator('header')).toContainText('6,000 tokens');
    await expect(token(0)).toBeInViewport();
    await page.getByRole('button', { name: 'Follow the stream' }).click();
    feed([...words(1000, 6000), END]);
    await expect(token(6999)).toBeInViewport();
  });

  it('follows the newest turn until the user picks one', async () => {
    const { page, session, feed } = await openLive();
    const addTurn = (text: string) => feed([header('proxy'), ...tokenRecords([text]), END]);
    const list = page.getByRole('listbox', { name: 'Tokens' });
    addTurn('one');
    await expect(list).toContainText('one');
    addTurn('two');
    await expect(list).toContainText('two');
    await page.getByRole('combobox', { name: 'Turn' }).selectOption('0');
    addTurn('three');
    await expect(page.getByRole('navigation')).toContainText('of 3');
    await expect(list).toContainText('one');
    await page.getByRole('button', { name: 'Follow newest' }).click();
    await expect(list).toContainText('three');
    session.reveal('1', 0);
    await expect(list.getByRole('option', { selected: true })).toHaveText('two');
    session.reveal('2');
    addTurn('four');
    await expect(list).toContainText('four');
  });

  it('goes to a place in a turn that has only text', async () => {
    const text = `${'A line of the reply.\n'.repeat(3000)}The place.\n${'Another line.\n'.repeat(3000)}`;
    const reply = { choices: [{ message: { content: text }, finish_reason: 'stop' }] };
    const turn = turnOf([{ type: 'frame', json: reply }]);
    const { page, session } = await openHosted(sourceOf(turn));
    session.reveal('0', undefined, turn.text.indexOf('The place'));
    await expect(page.locator('.token-list').getByText(/The.place/)).toBeInViewport();
  });

  it('comes back with its turn, tab, selection and scroll', async () => {
    const { page, session, received } = await openHosted(sourceOf(turnOf(words(5000)), turnOf(words(1))));
    session.reveal('0', 2500);
    await expect(page.locator('[data-token="2500"]')).toBeInViewport();
    await page.getByRole('tab', { name: 'Table' }).click();
    await page.getByRole('row', { selected: true }).hover();
    await page.mouse.wheel(0, 24 * 1000);
    await expect(page.locator('[data-token="3500"]')).toBeInViewport();
    await page.reload();
    await expect(page.getByRole('grid').locator('[data-token="3500"]')).toBeInViewport();
    await expect(page.getByRole('heading', { level: 2 })).toHaveText('Token #2500');
    expect(await page.evaluate('acquireVsCodeApi().getState().path')).toBe('/capture');
    await page.getByRole('button', { name: 'Copy as JSON' }).click();
    await expect
      .poll(() => received)
      .toContainEqual({ type: 'command', command: 'copy', text: expect.stringContaining('2500') });
  });

  it('reaches every part of a million tokens with a screenful of elements', async () => {
    const small = turnOf(words(1));
    const count = 1_000_000;
    const at = (index: number): Token => ({ ...first, index, start: index * 4, end: index * 4 + 4 });
    const first = small.tokens.detail(0);
    const tokens = {
      count,
      at,
      detail: (index: number) => ({ ...first, ...at(index) }),
      indexAt: () => null,
    };
    const spans = [{ ...small.spans[0]!, end: count * 4 }];
    const { page, session } = await openHosted(
      sourceOf({ ...small, text: ' abc'.repeat(count), tokens, spans }),
    );
    for (const tab of ['Flow', 'Table']) {
      await page.getByRole('tab', { name: tab }).click();
      session.reveal('0', 654_321);
      await expect(page.locator('[data-token="654321"]')).toBeInViewport({ ratio: 0.8 });
      await page.locator('.token-list').press('End');
      await expect(page.locator('[data-token="999999"]')).toBeInViewport({ ratio: 0.8 });
      expect(await page.locator('[data-token]').count()).toBeLessThan(1000);
    }
  });
});
