import { expect as base } from '@playwright/test';
import { it } from 'vitest';
import { header } from '../../src/trace/records';
import { describeWith } from '../support/programs';
import { demoRecords } from '../view/demo';
import { sourceOf, tokenRecords, turnOf, words } from '../view/turns';
import { useTimeline } from './harness';

const expect = base.configure({ timeout: 20_000 });

describeWith(['chromium'], 'the plain page', () => {
  const { openPage } = useTimeline();
  const demo = () => sourceOf(turnOf(demoRecords()));

  it('shows the fault and its cause with no click', async () => {
    const page = await openPage(demo());
    await expect(page.getByRole('region', { name: 'Findings' })).toContainText('Cause: grammar');
    await expect(page.getByRole('status')).toContainText('Cause: grammar');
    const selected = page.getByRole('option', { selected: true });
    await expect(selected).toHaveText('".');
    await expect(selected.locator('mark')).toHaveText('.');
    const inspector = page.getByRole('complementary', { name: 'Inspector' });
    await expect(inspector).toContainText('arguments › command › string');
    await expect(inspector.getByRole('row').first()).toHaveText('␣"97.0%masked');
    await expect(inspector.getByRole('group', { name: 'Masking rule' })).toContainText('::=');
    // What the server withheld is marked, but no label cuts the call in pieces.
    await expect(page.getByRole('option', { name: /\d+ tokens withheld/ }).first()).toBeVisible();
    await expect(page.getByRole('listbox')).toContainText('<|tool_call_argument_begin|>{"');
    await expect(page.getByRole('listbox')).not.toContainText('not sent');
    await page.locator('.disclosure').click();
    await expect(page.getByText('grammar from /slots')).toBeVisible();
  });

  it('works by keyboard alone', async () => {
    const page = await openPage(demo());
    const { keyboard } = page;
    const title = page.getByRole('heading', { level: 2 });
    await expect(title).toHaveText('Token #20');
    await page
      .getByRole('button', { name: /Evidence/ })
      .first()
      .press('Enter');
    await expect(page.getByText('Rule: anomalous-prefix')).toBeVisible();

    await page.getByRole('tab', { name: 'Flow' }).press('Tab');
    for (const key of ['ArrowRight', 'ArrowRight', 'ArrowLeft']) await keyboard.press(key);
    await expect(title).toHaveText('Token #21');
    const id = await page.getByRole('option', { selected: true }).getAttribute('id');
    await expect(page.getByRole('listbox')).toHaveAttribute('aria-activedescendant', id!);
    await keyboard.press('Enter');
    await expect(page.getByRole('complementary')).toBeFocused();
    for (const key of ['Escape', 'Shift+Tab', 'ArrowRight']) await keyboard.press(key);
    await expect(page.getByRole('grid')).toBeVisible();
    for (const key of ['Tab', 'ArrowDown']) await keyboard.press(key);
    await expect(page.getByRole('grid').getByRole('row', { selected: true })).toContainText('checkout');
    await page.getByRole('slider').press('Home');
    await expect(title).toHaveText('Token #0');
  });

  it('keeps markup and invisible characters as visible text', async () => {
    const markup = '</script><!--<img src=x>';
    const pieces = [markup, '\u202e', 'a\u200b', '\t', '\r\n'];
    const turn = turnOf([header('import', { label: markup }), ...tokenRecords(pieces)]);
    const page = await openPage({
      ...sourceOf({ ...turn, header: header('import', { label: markup }) }),
      title: markup,
    });
    await expect(page.getByRole('option')).toHaveText([
      '</script><!--<img src=x>',
      'U+202E',
      'aU+200B',
      '→',
      'CR↵',
    ]);
    await expect(page.locator('header')).toContainText(markup);
    await expect(page.locator('img')).toHaveCount(0);
  });

  it('reads well with text and no tokens', async () => {
    const page = await openPage(sourceOf(turnOf([{ type: 'text', text: 'Hello there' }])));
    await expect(page.locator('header')).toContainText('text only, no tokens');
    await expect(page.getByRole('region', { name: 'Findings' })).toContainText('No errors or warnings');
    await page.getByRole('option').click();
    await expect(page.getByRole('complementary')).toContainText('IDs and probabilities are unknown');
  });

  it('clips no row in a narrow split, whatever the characters', async () => {
    const pieces = Array.from(
      { length: 300 },
      (_, at) => ['漢字', ' a', '🧹', '\u200b', ' ', 'שלום', null, [0xf0]][at % 8]!,
    );
    const page = await openPage(sourceOf(turnOf(tokenRecords(pieces))), {
      viewport: { width: 360, height: 700 },
    });
    await expect(page.getByRole('option').first()).toBeVisible();
    const clipped = await page.evaluate(
      () =>
        [document.documentElement, ...document.querySelectorAll('.flow-row .cells')].filter(
          (row) => row.scrollWidth > row.clientWidth,
        ).length,
    );
    expect(clipped).toBe(0);
  });

  it('moves by dragging the strip, and keeps its place over a reload and a change of width', async () => {
    const page = await openPage(sourceOf(turnOf(words(20_000))));
    const box = (await page.getByRole('slider').boundingBox())!;
    await page.mouse.move(box.x + 20, box.y + box.height / 2);
    await page.mouse.down();
    await page.mouse.move(box.x + box.width / 2, box.y + box.height / 2, { steps: 4 });
    await page.mouse.up();
    const selected = page.getByRole('option', { selected: true });
    await expect(selected).toHaveAttribute('data-token', /^(99\d\d|100\d\d)$/);
    await expect(selected).toBeInViewport();
    await page.reload();
    await expect(selected).toBeInViewport();
    await page.setViewportSize({ width: 1500, height: 640 });
    await expect(selected).toBeInViewport();
  });
});
