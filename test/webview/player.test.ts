import { expect as base, type Page } from '@playwright/test';
import { it } from 'vitest';
import { analyseRecords } from '../../src/analysis/analyse';
import { header } from '../../src/trace/records';
import { describeWith } from '../support/programs';
import { demoRecords } from '../view/demo';
import { GrowingSource, KIMI_CALL, sourceOf, tokenRecords, turnOf, words } from '../view/turns';
import { useTimeline } from './harness';

const expect = base.configure({ timeout: 20_000 });

const button = (page: Page, name: string) => page.getByRole('button', { name, exact: true });
const title = (page: Page) => page.getByRole('heading', { level: 2 });
const turnShown = (page: Page) => page.getByRole('combobox', { name: 'Turn' });
const token = (page: Page, index: number) => page.locator(`[data-token="${index}"]`);
const demo = () => analyseRecords(demoRecords());
const prose = (content: string) =>
  turnOf([{ type: 'frame', json: { choices: [{ index: 0, finish_reason: 'stop', message: { content } }] } }]);
const copies = (received: unknown[]) =>
  (received as { command?: string; text: string }[]).filter((m) => m.command === 'copy').map((m) => m.text);

describeWith(['chromium'], 'the player', () => {
  const { openPage, openHosted } = useTimeline();

  it('plays, dims what is ahead, pauses and steps', async () => {
    const page = await openPage(sourceOf(turnOf(words(20_000))));
    await button(page, 'Play').click();
    await expect(title(page)).toHaveText(/#\d\d/);
    await button(page, 'Pause').click();
    await page.getByRole('slider').press('Home');
    await expect(token(page, 0)).not.toHaveClass(/ahead/);
    await expect(token(page, 1)).toHaveClass(/ahead/);
    for (const name of ['Next token', 'Next token', 'Previous token']) await button(page, name).click();
    await expect(title(page)).toHaveText('Token #1');
    await expect(token(page, 1)).not.toHaveClass(/ahead/);
    await page.keyboard.press('Escape');
    await expect(page.locator('.ahead')).toHaveCount(0);
  });

  it('plays on through a capture, text-only turns included, and stops at its end', async () => {
    const page = await openPage(sourceOf(turnOf(words(3)), prose('one two three'), turnOf(words(5))));
    await turnShown(page).selectOption('0');
    await expect(page.locator('header')).toContainText('3 tokens');
    await button(page, 'Speed').click();
    await page.getByRole('menuitemradio', { name: '4×' }).click();
    await page.getByRole('listbox', { name: 'Tokens' }).press('Space');
    await expect(title(page)).toHaveText('Token #4');
    await expect(button(page, 'Play')).toBeVisible();
    await expect(page.getByRole('listbox', { name: 'Tokens' })).toBeFocused();
    await page.getByRole('slider').press('Home');
    for (const key of [',', ',']) await page.keyboard.press(key);
    await expect(page.locator('.word.here')).toHaveText('two␣');
    await expect(page.locator('.word.ahead')).toHaveText('three');
  });

  it('goes to findings and calls across turns, and round the end', async () => {
    const page = await openPage(sourceOf(demo(), turnOf(tokenRecords(KIMI_CALL)), turnOf(words(5))));
    await button(page, 'Next finding').click();
    await expect(turnShown(page)).toHaveValue('0');
    await expect(title(page)).toHaveText('Token #20');
    await button(page, 'Next call').click();
    await expect(turnShown(page)).toHaveValue('1');
    await expect(title(page)).toHaveText('Token #9');
    await page.keyboard.press('Shift+F8');
    await expect(title(page)).toHaveText('Token #20');
  });

  it('searches a capture of 1,000 turns, with a count', async () => {
    const turns = Array.from({ length: 1000 }, (_, index) => turnOf(words(10, index)));
    const page = await openPage(sourceOf(...turns));
    const [box, search] = [page.getByRole('searchbox', { name: 'Search' }), page.getByRole('search')];
    await expect(box).toBeVisible();
    await page.keyboard.press('Control+f');
    await expect(search).toContainText('Probability below a value');
    await page.keyboard.insertText('500 W501');
    await expect(search).toContainText('1 of 9');
    await expect(turnShown(page)).toHaveValue('492');
    await expect(page.locator('.current-match')).toHaveCount(2);
    await box.press('Shift+Enter');
    await expect(search).toContainText('9 of 9');
    await box.fill('p<7');
    await expect(search.getByRole('alert')).toContainText('from 0 to 1');
    await box.fill('tool:none');
    await expect(search).toContainText('No results');
  });

  it('counts matches as they arrive', async () => {
    const source = new GrowingSource();
    source.push([header('import'), ...words(3)]);
    const { page, session } = await openHosted(source);
    await page.getByRole('searchbox').fill('id:1');
    await expect(page.getByRole('search')).toContainText('1 of 1');
    source.push([header('import'), ...words(3)]);
    session.refresh();
    await expect(page.getByRole('search')).toContainText('1 of 2');
  });

  it('selects a range by keys, shift+click and drag, and copies it', async () => {
    const { page, received } = await openHosted(sourceOf(turnOf(words(9))));
    const copyAs = async (form: string) => {
      await button(page, 'Copy selection').click();
      await page.getByRole('menuitem', { name: `Copy as ${form}` }).click();
    };
    await token(page, 1).click();
    await page.keyboard.press('Shift+ArrowRight');
    await expect(page.locator('.in-range')).toHaveCount(2);
    await page.keyboard.press('Control+c');
    await token(page, 4).click({ modifiers: ['Shift'] });
    await copyAs('IDs');
    await token(page, 7).dragTo(token(page, 6));
    await copyAs('dump');
    await expect
      .poll(() => copies(received))
      .toEqual([' w1 w2', '1, 2, 3, 4', "token      6: ' w6'\ntoken      7: ' w7'\n"]);
  });

  it('offers only the actions that the host lists, and needs a request to run elsewhere', async () => {
    const { page, received, tell } = await openHosted(sourceOf(turnOf(words(3))));
    await expect(button(page, 'Play')).toBeVisible();
    await expect(button(page, 'More actions')).toHaveCount(0);
    await tell({ type: 'host', state: { actions: ['compare', 'runElsewhere'], tasks: [] } });
    await button(page, 'More actions').click();
    await expect(page.getByRole('menuitem', { name: 'Run on another server…' })).toBeDisabled();
    await page.keyboard.press('Enter');
    const sent = { type: 'command', command: 'act', turn: '0', action: { name: 'compare' } };
    await expect.poll(() => received).toContainEqual(sent);
  });
});
