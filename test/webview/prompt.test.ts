import { expect } from '@playwright/test';
import { it } from 'vitest';
import { describeWith } from '../support/programs';
import { calling, openRun, result, user } from '../support/runs';
import { sourceOf, tokenRecords, turnOf, words } from '../view/turns';
import { analyseRecords } from '../../src/analysis/analyse';
import { useTimeline } from './harness';

const message = (role, text) => `<|im_start|>${role}\n${text}<|im_end|>\n`;
const TOOLS = '<tools>\n{"type": "function", "function": {"name": "hidden_needle"}}\n</tools>\n';
const HISTORY = message(
  'user',
  `a needle\n${'A line of a long file that the agent has read.\n'.repeat(11_000)}`,
);

function run() {
  const prompt = (clock, rest) => [
    {
      type: 'prompt',
      text: `${message('system', `It is ${clock}.\n${TOOLS}`)}${HISTORY}${rest}<|im_start|>assistant\n`,
    },
  ];
  const call = calling(['c1', 'ls']);
  return openRun([
    { messages: [user('go')], reply: call, records: prompt('10:41', '') },
    {
      messages: [user('go'), call, result('c1', 'fresh.txt')],
      reply: { role: 'assistant', content: 'Done.' },
      records: prompt('10:52', message('assistant', 'ls') + message('tool', 'fresh.txt')),
    },
  ]);
}

describeWith(['chromium'], 'the prompt by message, and ways to move', () => {
  const { openPage } = useTimeline();
  const open = (page, name) => page.getByRole('tab', { name }).click();
  const active = (page) => page.locator('.cell.active').first();

  it('opens a prompt of 500 KB at its new part, with the tools folded and the clock marked', async () => {
    const page = await openPage(run());
    await page.getByRole('combobox', { name: 'Turn' }).selectOption('1');
    await open(page, 'Prompt');
    await expect(page.locator('.text-row.part-new', { hasText: 'fresh.txt' })).toBeInViewport();
    await expect(page.getByRole('button', { name: /^result .* new$/ })).toBeInViewport();
    expect(await page.locator('.text-row').count()).toBeLessThan(100);
    await page.getByRole('document', { name: 'The prompt' }).press('Home');
    await expect(page.locator('.long-text mark')).toHaveText('52');
    await expect(page.locator('.text-row.part-new')).toHaveCount(0);
    await expect(page.getByText('hidden_needle')).toHaveCount(0);
    await page.getByRole('button', { name: /^tools/, expanded: false }).click();
    await expect(page.getByText('hidden_needle')).toBeInViewport();
    await page.getByRole('button', { name: /new since turn 1$/ }).click();
    await expect(page.locator('.text-row.part-new', { hasText: 'fresh.txt' })).toBeInViewport();
    await page.getByRole('button', { name: 'first change' }).click();
    await expect(page.locator('.long-text mark')).toBeInViewport();
  });

  it('finds text in the prompt, also in the folded tools, and goes round', async () => {
    const page = await openPage(run());
    await open(page, 'Prompt');
    await page.keyboard.press('Control+f');
    await page.keyboard.type('NEEDLE');
    const current = page.locator('.text-row:has(.current-match)');
    await expect(page.locator('.tally')).toHaveText('1 of 2');
    await expect(current).toContainText('hidden_needle');
    await expect(current).toBeInViewport();
    await page.keyboard.press('Shift+Enter');
    await expect(page.locator('.tally')).toHaveText('2 of 2');
    await expect(current).toContainText('a needle');
    await open(page, 'Flow');
    await expect(page.locator('.tally')).toHaveText('No results');
  });

  it('finds text in the grammar', async () => {
    const text = `root ::= "a" far\n${'# comment\n'.repeat(500)}far ::= "zebra"\n`;
    const grammar = { type: 'grammar', source: 'request', text, lazy: false, triggers: [] };
    const page = await openPage(sourceOf(turnOf([grammar, ...tokenRecords(['a'])])));
    await open(page, 'Grammar');
    await page.keyboard.press('Control+f');
    await page.keyboard.type('zebra');
    await expect(page.locator('.current-match')).toHaveText('zebra');
    await expect(page.locator('.current-match')).toBeInViewport();
  });

  it('goes to a token by its number, and says when the turn has none', async () => {
    const page = await openPage(sourceOf(turnOf(words(5000)), turnOf(words(3000))));
    await page.keyboard.press('Control+f');
    await page.keyboard.type('token:2500');
    await expect(active(page)).toHaveAttribute('data-token', '2500');
    await expect(active(page)).toBeInViewport();
    await page.getByRole('searchbox').fill('token:4000');
    await expect(page.locator('.notice')).toHaveText('This turn has no token 4000.');
  });

  it('moves by the arrow keys with no click, and keeps the selection in a short window', async () => {
    const page = await openPage(sourceOf(turnOf(words(3000))), { viewport: { width: 600, height: 220 } });
    await expect(page.locator('.cell').first()).toBeAttached();
    await page.keyboard.press('ArrowRight');
    await page.keyboard.press('ArrowRight');
    await expect(active(page)).toHaveAttribute('data-token', '1');
    await expect(active(page)).toBeInViewport();
    await page.keyboard.press('End');
    await expect(active(page)).toHaveAttribute('data-token', '2999');
    await expect(active(page)).toBeInViewport();
  });

  it('paints nothing in a turn that lost its server', async () => {
    const header = { type: 'header', format: 'tokenscope', version: 1, source: 'proxy' };
    const turn = analyseRecords([header, ...words(5), { type: 'end', reason: 'server-lost' }]);
    expect(turn.findings).toMatchObject([{ kind: 'server-lost' }]);
    const page = await openPage(sourceOf(turn));
    await expect(page.locator('.cell')).toHaveCount(5);
    await expect(page.locator('.token-list').locator('mark, .flagged')).toHaveCount(0);
  });
});
