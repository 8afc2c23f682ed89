import { expect as base, type Page } from '@playwright/test';
import { join } from 'node:path';
import { it } from 'vitest';
import { ROOT } from '../../scripts/paths';
import { Transcript } from '../../src/storage/reading/transcript';
import { describeWith } from '../support/programs';
import { calling, openRun, user } from '../support/runs';
import { useTimeline } from './harness';

const expect = base.configure({ timeout: 6_000 });
const openDemo = () => Transcript.open(join(ROOT, 'media', 'demo', 'run.tokens.jsonl'), { follow: false });

async function screenshot(page: Page, name: string) {
  if (process.env.TOKENSCOPE_SCREENSHOTS !== '1') return;
  await page.screenshot({ path: join(ROOT, 'out', 'screenshots', `run-${name}.png`) });
}

describeWith(['chromium'], 'a run', () => {
  const { openPage, openHosted } = useTimeline();

  it.each([
    [1366, 'light'],
    [660, 'dark'],
    [510, 'light'],
  ] as const)(
    'opens on its fault at a width of %i, with half of the height for tokens',
    async (width, colorScheme) => {
      const page = await openPage(openDemo(), { viewport: { width, height: 660 }, colorScheme });
      const findings = page.getByRole('region', { name: 'Findings' });
      await expect(findings).toContainText('Wrote .git checkout -f; probably meant git checkout -f.');
      await expect(findings).toContainText('The grammar blocked the token that the model wanted (97%).');
      await expect(page.getByRole('region', { name: 'Results' })).toContainText('.git: command not found');
      await expect(page.getByRole('option', { selected: true }).locator('mark')).toBeInViewport();
      await screenshot(page, String(width));
      expect((await page.getByRole('tabpanel').boundingBox())!.height).toBeGreaterThanOrEqual(330);
    },
  );

  it('goes to a call in one click, and filters to faults', async () => {
    const page = await openPage(openDemo());
    const run = page.getByRole('region', { name: 'Run' });
    await run.getByRole('button', { name: 'git reset --hard' }).click();
    await expect(page.getByRole('listbox')).toContainText('hard');
    await expect(page.getByRole('listbox').getByRole('option', { selected: true })).toContainText('execute');
    await run.getByRole('checkbox', { name: 'Faults only' }).check();
    await expect(run.locator('.story-step')).toHaveText([/\.git checkout -f/]);
  });

  it('offers each action once, also in a split, and opens a finding to its evidence', async () => {
    const transcript = openDemo();
    while (transcript.summariseNext());
    const { page, tell } = await openHosted(transcript, {
      viewport: { width: 510, height: 660 },
      colorScheme: 'dark',
    });
    const button = (name: string) => page.getByRole('button', { name, exact: true });
    await expect(button('Evidence')).toBeVisible();
    await tell({ type: 'host', state: { actions: ['prove', 'exportReport', 'compare'], tasks: [] } });
    for (const name of ['Prove it', 'Export report']) await expect(button(name)).toHaveCount(1);
    await expect(page.locator('.why')).toBeInViewport({ ratio: 1 });
    await screenshot(page, 'split');
    await page.setViewportSize({ width: 1366, height: 660 });
    await expect(page.locator('.story-step')).toHaveCount(4);
    await page.waitForFunction(() => document.querySelectorAll('.flow-row').length < 9);
    await screenshot(page, 'whole');
    await button('Evidence').click();
    await expect(page.getByText('Rule: anomalous-prefix')).toBeVisible();
    await page.evaluate(() => document.body.classList.add('vscode-high-contrast'));
    await screenshot(page, 'opened');
  });

  it('leaves the user alone when the first fault is found later', async () => {
    const transcript = openDemo();
    const { page, session } = await openHosted(transcript);
    await page.getByRole('tab', { name: 'Table' }).click();
    while (transcript.summariseNext());
    session.refresh();
    await expect(page.getByRole('region', { name: 'Run' })).toContainText('4 turns · 1 fault');
    await expect(page.getByRole('combobox', { name: 'Turn' })).toHaveValue('3');
  });

  it('draws a screenful of a long run, folds side requests, and gives a cut turn no tick', async () => {
    const turns = Array.from({ length: 300 }, (_, at) => ({
      messages: [user(`Task ${at}`)],
      reply: at === 150 ? { content: 'Half a sen' } : calling(['a', `ls ${at}`]),
      finish: at === 150 ? 'length' : undefined,
    }));
    const title = { messages: [user('Write a title')], reply: { content: 'Listing' }, tools: [] };
    const { page } = await openHosted(openRun([...turns, title]));
    const cut = page.locator('.story-step[aria-current=true]');
    await expect(cut).toContainText('Half a sen');
    await expect(cut).toBeInViewport();
    await expect(cut.locator('.icon-check')).toHaveCount(0);
    expect(await page.locator('.story-row').count()).toBeLessThan(60);
    await cut.press('End');
    await page.getByRole('button', { name: '1 side request' }).click();
    await expect(page.getByRole('button', { name: 'Listing' })).toBeAttached();
  });
});
