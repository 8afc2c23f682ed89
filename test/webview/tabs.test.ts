import { expect as base, type Page } from '@playwright/test';
import { it } from 'vitest';
import type { TraceRecord } from '../../src/trace/records';
import { describeWith } from '../support/programs';
import { demoRecords } from '../view/demo';
import { sourceOf, tokenRecords, turnOf } from '../view/turns';
import { useTimeline } from './harness';

const expect = base.configure({ timeout: 20_000 });

const grammar = (text: string): TraceRecord => ({
  type: 'grammar',
  source: 'request',
  text,
  lazy: false,
  triggers: [],
});
const open = (page: Page, name: string) => page.getByRole('tab', { name }).click();

describeWith(['chromium'], 'the grammar, the prompt and experiments', () => {
  const { openPage, openHosted } = useTimeline();

  it('follows the selected token through a grammar of megabytes', async () => {
    const padding = `# ${'comment '.repeat(20)}\n`.repeat(6000);
    const text = `root ::= "a" far\n${padding}far ::= "b" | "c"\n${padding}`;
    const page = await openPage(sourceOf(turnOf([grammar(text), ...tokenRecords(['a', 'b'])])));
    await open(page, 'Grammar');
    await page.getByRole('button', { name: 'Next token' }).click();
    const marks = page.getByRole('document', { name: 'The ' }).locator('mark');
    await expect(marks).toHaveText(['"a"']);
    await page.getByRole('button', { name: 'Next token' }).click();
    await expect(marks).toHaveText(['"b"', '"c"']);
    await expect(marks.first()).toBeInViewport();
    await open(page, 'Flow');
    await open(page, 'Grammar');
    await expect(marks.first()).toBeInViewport();
  });

  it('says why a grammar is unusable, and still shows it', async () => {
    const page = await openPage(sourceOf(turnOf([grammar('root ::= root "a"'), ...tokenRecords(['a'])])));
    await open(page, 'Grammar');
    await expect(page.getByRole('tabpanel')).toContainText(/recurs.*root ::= root "a"/s);
  });

  it('shows a prompt of megabytes as text, to its end', async () => {
    const text = `<b>start</b>${'x'.repeat(5_000_000)}\nthe end`;
    const page = await openPage(sourceOf(turnOf([{ type: 'prompt', text }])));
    await open(page, 'Prompt');
    await expect(page.getByRole('document', { name: 'The ' })).toContainText('<b>start</b>');
    await page.getByRole('document', { name: 'The ' }).press('End');
    await expect(page.getByText('the end')).toBeInViewport();
    expect(await page.locator('.text-row').count()).toBeLessThan(100);
  });

  it('lists experiments in the plain page, and offers no action there', async () => {
    const runs = [
      { label: 'What happened', text: '".git', faulty: true },
      { label: 'No grammar', text: ' "<i>git', faulty: false, odds: 0.02 },
    ];
    const proof: TraceRecord = {
      type: 'experiment',
      kind: 'proof',
      ...{ token: 20, findingToken: 20, lead: '":', runs, summary: 'It is gone.', cause: 'grammar' },
    };
    const page = await openPage(sourceOf(turnOf([...demoRecords(), proof])));
    await page.getByRole('button', { name: 'Show proof' }).first().click();
    await expect(page.getByRole('article').getByRole('listitem')).toHaveText([
      /"\.git.*has the fault/,
      /"<i>git.*no fault, odds of the fault 2%/,
    ]);
    await expect(page.getByRole('button', { name: /Prove|Recover|Branch/ })).toHaveCount(0);
  });

  it('folds unlikely candidates away', async () => {
    const page = await openPage(sourceOf(turnOf(demoRecords())));
    const table = page.getByRole('table', { name: 'Candidates' });
    await expect(table).not.toContainText('<0.1%');
    await page.getByRole('button', { name: /more under 0.1%/ }).click();
    await expect(table).toContainText('<0.1%');
  });

  it('says why the server cannot be asked', async () => {
    const records = demoRecords().filter(({ type }) => type !== 'request');
    const { page, tell, received } = await openHosted(sourceOf(turnOf(records)));
    await expect(page.getByRole('listbox')).toBeVisible();
    await tell({ type: 'host', state: { actions: ['recover', 'prove', 'branch'], tasks: [] } });
    await expect(page.getByRole('region', { name: 'Findings' })).toContainText('does not hold the request');
    await tell({ type: 'invoke', action: 'recover' });
    await expect
      .poll(() => received)
      .toContainEqual({ type: 'command', command: 'inform', text: expect.stringContaining('the request') });
  });
});
