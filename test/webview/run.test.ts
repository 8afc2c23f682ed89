import { expect as base, type Page } from '@playwright/test';
import { copyFileSync } from 'node:fs';
import { join } from 'node:path';
import { it } from 'vitest';
import { ROOT } from '../../scripts/paths';
import { Transcript } from '../../src/storage/reading/transcript';
import { describeWith } from '../support/programs';
import { calling, openRun, result, user, writeRun } from '../support/runs';
import { sourceOf, turnOf } from '../view/turns';
import { useTimeline } from './harness';

const expect = base.configure({ timeout: 20_000 });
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
      for (const row of await page.getByRole('table', { name: 'Candidates' }).getByRole('row').all())
        await expect(row).toBeInViewport({ ratio: 1 });
      await screenshot(page, String(width));
      expect((await page.getByRole('tabpanel').boundingBox())!.height).toBeGreaterThanOrEqual(330);
    },
  );

  it('goes to a call in one click, and filters to faults', async () => {
    const page = await openPage(openDemo());
    const run = page.getByRole('region', { name: 'Run' });
    await run.getByRole('button', { name: 'git status -s' }).click();
    await expect(page.getByRole('listbox')).toContainText('status');
    await expect(page.getByRole('listbox').getByRole('option', { selected: true })).toContainText('execute');
    await run.getByRole('checkbox', { name: 'Faults only' }).check();
    await expect(run.locator('.story-step')).toHaveText([/^2\.git checkout -f/, /^3git checkout -f/]);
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
    for (const name of ['Show proof', 'Export report']) await expect(button(name)).toHaveCount(1);
    await expect(page.locator('.why')).toBeInViewport({ ratio: 1 });
    await screenshot(page, 'split');
    await page.setViewportSize({ width: 1366, height: 660 });
    await expect(page.locator('.story-step')).toHaveCount(4);
    await page.waitForFunction(() => document.querySelectorAll('.flow-row').length < 10);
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
    await expect(page.getByRole('region', { name: 'Run' })).toContainText('4 turns · 2 faults');
    await expect(page.getByRole('combobox', { name: 'Turn' })).toHaveValue('3');
  });

  it('shows a mend and a proof with no server, and prose with plain spaces', async () => {
    const page = await openPage(openDemo());
    await page.getByRole('button', { name: 'Show proof' }).click();
    await expect(page.getByRole('article', { name: 'Proof' })).toContainText('Cause: grammar');
    await page.getByRole('tab', { name: 'Flow' }).click();
    await page.getByRole('button', { name: 'Next turn' }).click();
    await expect(page.getByRole('region', { name: 'Guard' })).toContainText(
      'Mended: wrote .git checkout -f; the agent got git checkout -f.',
    );
    await expect(page.getByRole('group', { name: 'reasoning' }).first()).toContainText('That command had a');
    await expect(page.getByRole('group', { name: 'command', exact: true }).first()).toContainText(
      'git␣checkout',
    );
    await page.getByRole('option', { name: 'typo' }).click();
    await expect(page.getByRole('listbox').getByRole('option', { selected: true })).toHaveText('␣typo');
  });

  it('gives the inspector room only while something is selected', async () => {
    const page = await openPage(openDemo(), { viewport: { width: 660, height: 660 } });
    await page.getByRole('button', { name: 'Close the inspector' }).click();
    await expect.poll(async () => (await page.getByRole('tabpanel').boundingBox())!.width).toBe(660);
    await page.getByRole('option', { name: 'checkout' }).click();
    await expect(page.getByRole('complementary')).toBeVisible();
    await page.getByRole('button', { name: 'Previous turn' }).click();
    await expect(page.getByRole('listbox')).toContainText('status');
    await expect(page.getByRole('complementary')).toHaveCount(0);
  });

  it('finds text in results, with a usable box in half a window, and keeps failed calls among the faults', async () => {
    const [first, second] = [calling(['a', 'mkae']), calling(['b', 'ls'])];
    const failed = [
      user('Build it'),
      first,
      result('a', 'Exit code 127\nstarting\nmkae: \x1b[31mcommand\x1b[0m not found'),
    ];
    const run = openRun([
      { messages: failed.slice(0, 1), reply: first },
      { messages: failed, reply: second },
      { messages: [...failed, second, result('b', 'Makefile')], reply: { content: 'Done' } },
    ]);
    const page = await openPage(run, { viewport: { width: 509, height: 660 } });
    await page.getByRole('searchbox').fill('command not found');
    await expect(page.getByRole('search')).toContainText('1 of 1');
    await expect(page.getByRole('region', { name: 'Results' }).locator('mark')).toBeInViewport();
    expect(await page.getByRole('searchbox').evaluate((box) => box.scrollWidth - box.clientWidth)).toBe(0);
    await page.getByRole('button', { name: '3 turns' }).click();
    await page.getByRole('checkbox', { name: 'Faults only' }).check();
    await expect(page.locator('.story-step')).toHaveText([/mkae/]);
  });

  it('keeps the place and the focus in a growing run, and numbers each new turn at once', async () => {
    const turns = Array.from({ length: 63 }, (_, at) => ({
      messages: [user(`Task ${at}`)],
      reply: calling(['a', `ls ${at}`]),
    }));
    const [all, folder] = [writeRun(turns), writeRun(turns.slice(0, 60))];
    const transcript = Transcript.open(folder, { follow: false });
    while (transcript.summariseNext());
    const { page, session } = await openHosted(transcript);
    async function grow(index: number) {
      copyFileSync(join(all, `t0${index}.tokens.jsonl`), join(folder, `t0${index}.tokens.jsonl`));
      transcript.poll();
      while (transcript.summariseNext());
      session.refresh();
      await expect(page.locator('.story-rows > div')).toHaveCSS('height', `${(index + 1) * 44}px`);
    }
    const row = (text: string) => page.locator('.story-step').filter({ hasText: text });
    await expect(row('ls 59')).toBeInViewport();
    await page.evaluate(() => {
      const list = document.querySelector('select')!;
      const note = () => (document.body.dataset.seen = `${document.body.dataset.seen ?? ''} ${list.value}`);
      new MutationObserver(note).observe(list.parentElement!, {
        subtree: true,
        childList: true,
        characterData: true,
      });
    });
    await grow(60);
    await expect(row('ls 60')).toBeInViewport();
    await expect(page.locator('body')).toHaveAttribute('data-seen', /^( 60)+$/);

    await page.locator('.story-rows').hover();
    await page.mouse.wheel(0, -900);
    await expect(row('ls 32')).toBeInViewport();
    await row('ls 32').focus();
    const place = await row('ls 32').boundingBox();
    await grow(61);
    await expect(row('ls 32')).toBeFocused();
    await row('ls 32').press('Enter');
    await expect(page.getByRole('combobox', { name: 'Turn' })).toHaveValue('32');
    await grow(62);
    await expect(row('ls 32')).toBeFocused();
    expect(await row('ls 32').boundingBox()).toEqual(place);
    await page.getByRole('button', { name: 'Follow newest' }).click();
    await expect(row('ls 62')).toBeInViewport();
  });

  it('has Keep and Delete on a capture’s rows, and shows which are kept', async () => {
    const turns = ['ls', 'pwd'].map((command) => ({
      messages: [user(command)],
      reply: calling(['a', command, 'a_tool_with_a_very_long_name_indeed']),
    }));
    const { page, tell, received } = await openHosted(openRun(turns));
    const button = (name: string) => page.getByRole('button', { name, exact: true });
    await expect(page.locator('.story-argument').first()).toBeInViewport({ ratio: 1 });
    await expect(page.locator('.story-name').first()).not.toBeInViewport();
    await tell({ type: 'host', state: { actions: [], tasks: [], kept: ['t001'] } });
    await expect(button('Keep turn 2')).toHaveAttribute('aria-pressed', 'true');
    await button('Keep turn 2').click();
    await page.locator('.story-step').first().hover();
    await button('Keep turn 1').click();
    await button('Delete turn 1').click();
    const commands = () => received.flatMap(({ command, turn }) => (command ? `${command} ${turn}` : []));
    await expect.poll(commands).toEqual(['unkeepTurn t001', 'keepTurn t000', 'deleteTurn t000']);
  });

  it('keeps each candidate on one line, however long', async () => {
    const candidates = ['<|tool_calls_section_begin|>', ' internationalisation'].map((piece, id) => ({
      id,
      piece,
      logprob: -0.7,
    }));
    const turn = turnOf([{ type: 'token', origin: 'observed', index: 0, ...candidates[0], candidates }]);
    const { page, tell } = await openHosted(sourceOf(turn), { viewport: { width: 660, height: 660 } });
    await page.getByRole('option').click();
    await tell({ type: 'host', state: { actions: ['branch'], tasks: [] } });
    const rows = page.getByRole('table', { name: 'Candidates' }).getByRole('row');
    await expect(rows).toHaveCount(2);
    for (const row of await rows.all()) expect((await row.boundingBox())!.height).toBeLessThan(26);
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
