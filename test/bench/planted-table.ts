/** Proves planted faults, tries each offered setting on fresh seeds, and prints the true against the named cause. */
import { expect } from 'vitest';
import { firstProvable } from '../../src/experiments/proof/prove';
import { proveFinding } from '../../src/experiments/tasks';
import { requestOf } from '../../src/experiments/trials/request';
import { TrialRunner } from '../../src/experiments/trials/runner';
import { isGreedy } from '../../src/turn/sampler';
import { readTurn } from '../support/turns';

const FRESH_SEEDS = 10;
/** At temperature 0 a seed should change nothing. */
const GREEDY_SEEDS = 2;
const UNFOUND = 'no finding';

const rows: { fault: string; cause: string; named?: string; holds: boolean[] }[] = [];

export async function proveRecorded(fault: string, cause: string, server, file: string): Promise<void> {
  const context = { upstream: server, signal: new AbortController().signal };
  const turn = readTurn(file);
  const proof = await proveFinding(file, undefined, context);
  const finding = firstProvable(turn)!;
  const runner = new TrialRunner(context);
  const holds: boolean[] = [];
  for (const { set, fix } of (proof.remedies ?? []).filter((remedy) => remedy.fix)) {
    const seeds = isGreedy({ ...turn.settings, ...set }) ? GREEDY_SEEDS : FRESH_SEEDS;
    let right = 0;
    for (let seed = 101; seed <= 100 + seeds; seed++)
      right += Number(
        (await runner.run(requestOf(turn), { finding, hooks: fix.hooks, set: { seed } })).outcome === 'right',
      );
    holds.push(right === seeds);
  }
  rows.push({ fault, cause, named: proof.cause, holds });
  const remedies = proof.remedies?.map(({ summary }) => summary).join(' ');
  console.log(
    `${fault}: ${finding.rule}, ${proof.cause}. ${proof.summary} ${remedies} Held: ${holds.join()}`,
  );
}

/** The plant changed the call, and no rule saw a fault in it. */
export function countUnfound(fault: string, cause: string): void {
  rows.push({ fault, cause, named: UNFOUND, holds: [] });
  console.log(`${fault}: ${UNFOUND}`);
}

/** Fails on a wrong cause, or a setting that did not hold. */
export function printTable(): void {
  const lines = [...new Set(rows.map(({ fault }) => fault)), 'All'].map((fault) => {
    const own = rows.filter((row) => fault === 'All' || row.fault === fault);
    const right = own.filter(({ cause, named }) => cause === named).length;
    const [unknown, unfound] = ['unknown', UNFOUND].map(
      (word) => own.filter(({ named }) => named === word).length,
    );
    const holds = own.flatMap((row) => row.holds);
    const held = `${holds.filter(Boolean).length} of ${holds.length}`;
    const wrong = own.length - right - unknown - unfound;
    return [fault, fault === 'All' ? '' : own[0].cause, right, unknown, wrong, unfound, held];
  });
  const head = ['Planted', 'True cause', 'Right', 'Unknown', 'Wrong', 'No finding', 'Settings that held'];
  console.log([head, head.map(() => '---'), ...lines].map((cells) => `| ${cells.join(' | ')} |`).join('\n'));
  expect(
    rows.filter(
      ({ cause, named, holds }) => holds.includes(false) || ![cause, 'unknown', UNFOUND].includes(named),
    ),
  ).toEqual([]);
}
