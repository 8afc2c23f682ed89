import { expect as base } from '@playwright/test';
import { it } from 'vitest';
import type { ExperimentRecord, TraceRecord } from '../../src/trace/records';
import { ACTION_NAMES, type HostState } from '../../src/view/actions';
import { describeWith } from '../support/programs';
import { demoRecords } from '../view/demo';
import { sourceOf, turnOf } from '../view/turns';
import { useTimeline } from './harness';

const expect = base.configure({ timeout: 20_000 });

const HOST: HostState = { actions: ACTION_NAMES, tasks: [] };
const record = (fields: Partial<ExperimentRecord>): TraceRecord => ({
  ...{ type: 'experiment', kind: 'proof', token: 0, lead: '', runs: [], summary: '' },
  ...fields,
});
const acted = (action: object) => ({ type: 'command', command: 'act', turn: '0', action });
const setting = (fields) => ({ format: 'tokenscope-fix', version: 1, hooks: [{ hook: 'set', fields }] });
const NO_DRY = { summary: 'Turn DRY off.', set: { dry_multiplier: 0 }, flag: '--dry-multiplier 0' };

describeWith(['chromium'], 'the results of trials', () => {
  const { openPage, openHosted } = useTimeline();

  async function open(records: TraceRecord[]) {
    const hosted = await openHosted(sourceOf(turnOf(records)));
    await hosted.page.getByRole('tab', { name: 'Experiments' }).click();
    await hosted.tell({ type: 'host', state: HOST });
    return hosted;
  }

  it('gives a remedy as a field and a flag, applies it, and says when it is in force', async () => {
    const remedies = [{ ...NO_DRY, faults: 0, trials: 20 }];
    const { page, tell, received } = await open([...demoRecords(), record({ remedies })]);
    const remedy = page.getByRole('group', { name: 'Remedy' });
    await expect(remedy).toContainText(
      /0 of 20.*request: \{"dry_multiplier":0\}.*server: --dry-multiplier 0/,
    );
    await remedy.getByRole('button', { name: 'Apply' }).click();
    await expect.poll(() => received).toContainEqual(acted({ name: 'apply', fix: setting(NO_DRY.set) }));

    await tell({ type: 'host', state: { ...HOST, applied: [setting({ top_k: 1 }), setting(NO_DRY.set)] } });
    await expect(remedy).toContainText('Applied');
    await expect(remedy.getByRole('button')).toHaveCount(0);
    await tell({ type: 'host', state: { ...HOST, applied: [setting({ dry_multiplier: 0.8 })] } });
    await expect(remedy.getByRole('button', { name: 'Apply' })).toBeVisible();
  });

  it('offers no Apply for a remedy that is no setting, or that would change the conversation', async () => {
    const remedies = [
      { summary: 'Mend the rule `<b>space</b>`.', faults: 0, trials: 0 },
      { summary: 'Other history.', set: { messages: [] }, faults: 0, trials: 5 },
    ];
    const { page } = await open([...demoRecords(), record({ remedies })]);
    await expect(page.getByRole('group', { name: 'Remedy' })).toHaveText([
      'Mend the rule <b>space</b>.',
      'Other history. The fault came in 0 of 5.',
    ]);
  });

  it('gives each rate with its interval, and no action in the plain page', async () => {
    const runs = [
      { label: 'Server A', text: '', faults: 1, trials: 60 },
      { label: 'Server B', text: 'altered-copy: 3 of 60\nrepetition: 1 of 60', faults: 4, trials: 60 },
    ];
    const proof = record({ remedies: [{ ...NO_DRY, faults: 0, trials: 20 }] });
    const page = await openPage(
      sourceOf(turnOf([...demoRecords(), proof, record({ kind: 'repeat', runs })])),
    );
    await page.getByRole('tab', { name: 'Experiments' }).click();
    const repeat = page.getByRole('article', { name: 'Repeat' });
    await expect(repeat.locator('tbody td:not(:has(.share))')).toHaveText([
      ...['1 of 60', '2%', '0.3% to 9%'],
      ...['4 of 60', '7%', '3% to 16%'],
    ]);
    await expect(repeat.getByRole('rowheader').locator('.tone-quiet')).toHaveText([
      /^altered-copy: 3/,
      /^repetition: 1/,
    ]);
    await expect(repeat).not.toContainText('from token');
    await expect(page.getByRole('group', { name: 'Remedy' })).toContainText('--dry-multiplier 0');
    await expect(page.getByRole('button', { name: 'Apply' })).toHaveCount(0);
  });

  it('gives the size before and after a shrink, and opens the request', async () => {
    const [body, request] = [JSON.stringify({ messages: [], user: 'x'.repeat(1975) }), '{"é":1}'];
    const records = demoRecords().map((each) => (each.type === 'request' ? { ...each, body } : each));
    const { page, received } = await open([...records, record({ kind: 'shrink', request })]);
    await expect(page.getByRole('article', { name: 'Shrink' })).toContainText('2,000 bytes → 8 bytes');
    await page.getByRole('button', { name: 'Open the request' }).click();
    await expect.poll(() => received).toContainEqual(acted({ name: 'openRequest', request }));
  });

  it('repeats a turn that has a request and no token IDs, and shrinks only one with a fault', async () => {
    const body = JSON.stringify({ messages: [{ role: 'user', content: 'Hello' }] });
    const choice = { index: 0, finish_reason: 'stop', message: { role: 'assistant', content: 'Hi.' } };
    const { page, received } = await open([
      { type: 'request', path: '/v1/chat/completions', body },
      { type: 'frame', json: { choices: [choice] } },
      { type: 'end', reason: 'complete' },
    ]);
    await page.getByRole('button', { name: 'More actions' }).click();
    await expect(page.getByRole('menuitem', { name: 'Shrink the request' })).toBeDisabled();
    await page.getByRole('menuitem', { name: 'Repeat…' }).click();
    await expect.poll(() => received).toContainEqual(acted({ name: 'repeat' }));
  });

  it('offers a proof of a fault that has no token', async () => {
    const { page, received } = await open([
      { type: 'request', path: '/v1/chat/completions', body: '{"messages":[]}' },
      { type: 'response', status: 500 },
      { type: 'frame', json: { error: { code: 500, message: 'Failed to parse input' } } },
      { type: 'end', reason: 'complete' },
    ]);
    await page.getByRole('button', { name: 'Prove it' }).click();
    await expect
      .poll(() => received)
      .toContainEqual(acted({ name: 'prove', finding: expect.stringContaining('server-error') }));
  });

  it('neither repeats nor shrinks a turn with no request', async () => {
    const { page } = await open(demoRecords().filter(({ type }) => type !== 'request'));
    await page.getByRole('button', { name: 'More actions' }).click();
    await expect(page.getByRole('menuitem', { name: 'Repeat…' })).toBeDisabled();
    await expect(page.getByRole('menuitem', { name: 'Shrink the request' })).toBeDisabled();
  });
});
