/** Proves planted faults, tries each proof's fix on fresh seeds, and prints the true against the named cause. */
import { expect } from 'vitest';
import { firstProvable } from '../../src/experiments/proof/prove';
import { proveFinding } from '../../src/experiments/tasks';
import { requestOf } from '../../src/experiments/trials/request';
import { TrialRunner } from '../../src/experiments/trials/runner';
import type { Fix } from '../../src/trace/fix';
import { isGreedy } from '../../src/turn/sampler';
import { readTurn } from '../support/turns';

const FRESH_SEEDS = 10;
/** At temperature 0 a seed should change nothing. */
const GREEDY_SEEDS = 2;
const VERDICTS = ['Right', 'Unknown', 'Wrong', 'No finding'] as const;

interface Truth {
  fault: string;
  /** Each is a right answer. */
  causes: string[];
  /** A proof that does not name this culprit is wrong, whatever its cause. */
  names?: RegExp;
}

/** Gives a test of whether the reply with that seed is right under the fix. */
type Judge = (fix: Fix) => Promise<(seed: number) => Promise<boolean>>;

const rows: { fault: string; verdict: (typeof VERDICTS)[number]; hasFix?: boolean; holds?: boolean }[] = [];

/** With no `judge`, Tokenscope's own rules judge the replies. */
export async function proveRecorded(
  { fault, causes, names }: Truth,
  server,
  file: string,
  judge?: Judge,
): Promise<void> {
  const context = { upstream: server, signal: new AbortController().signal };
  const turn = readTurn(file);
  const finding = firstProvable(turn);
  if (finding === undefined) return countUnfound({ fault, causes });
  const {
    cause = 'unknown',
    summary,
    remedies = [],
  } = await proveFinding(file, undefined, context).catch((error) => ({
    cause: undefined,
    summary: `It failed: ${error.message}`,
    remedies: undefined,
  }));
  // The first is the one that --save-fix saves.
  const { set, fix } = remedies.find((remedy) => remedy.fix) ?? {};
  let holds = fix !== undefined;
  if (fix) {
    const runner = new TrialRunner(context);
    const byRules = async (seed) =>
      (await runner.run(requestOf(turn), { finding, hooks: fix.hooks, set: { seed } })).outcome === 'right';
    const isRight = judge ? await judge(fix) : byRules;
    const seeds = isGreedy({ ...turn.settings, ...set }) ? GREEDY_SEEDS : FRESH_SEEDS;
    for (let seed = 101; holds && seed <= 100 + seeds; seed++) holds = await isRight(seed);
  }
  const isRight = causes.includes(cause) && (names?.test(summary) ?? true);
  const verdict = isRight ? 'Right' : cause === 'unknown' ? 'Unknown' : 'Wrong';
  rows.push({ fault, verdict, hasFix: fix !== undefined, holds });
  const ending = fix ? `${JSON.stringify(fix.hooks)} ${holds ? 'held' : 'did not hold'}` : 'No fix';
  console.log(`${fault}: ${verdict}. ${finding.rule}, ${cause}. ${summary} ${ending}.`);
}

/** The plant changed the call, and no rule saw a fault in it. */
export function countUnfound({ fault }: Truth): void {
  rows.push({ fault, verdict: 'No finding' });
  console.log(`${fault}: No finding.`);
}

/** Fails on a wrong cause. */
export function printTable(): void {
  const lines = [...new Set(rows.map(({ fault }) => fault)), 'All'].map((fault) => {
    const own = rows.filter((row) => fault === 'All' || row.fault === fault);
    const count = (has) => own.filter(has).length;
    const verdicts = VERDICTS.map((wanted) => count(({ verdict }) => verdict === wanted));
    return [fault, own.length, ...verdicts, count(({ hasFix }) => hasFix), count(({ holds }) => holds)];
  });
  const head = ['Planted', 'Plants', ...VERDICTS, 'Ends in a fix', 'The fix holds'];
  console.log([head, head.map(() => '---'), ...lines].map((cells) => `| ${cells.join(' | ')} |`).join('\n'));
  const share = rows.filter(({ holds }) => holds).length / rows.length;
  console.log(`${Math.round(100 * share)}% end in a fix that holds. The goal is 90%.`);
  expect(rows.filter(({ verdict }) => verdict === 'Wrong')).toEqual([]);
}
