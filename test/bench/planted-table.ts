/** Proves planted faults, tries each offered setting on fresh seeds, and prints the true against the named cause. */
import { expect } from 'vitest';
import { proveFinding } from '../../src/experiments/tasks';
import { judge } from '../../src/experiments/trials/judge';
import { requestOf } from '../../src/experiments/trials/request';
import { TrialRunner } from '../../src/experiments/trials/runner';
import { isFault } from '../../src/turn/summary';
import { recordFault } from '../experiments/planted';
import { readTurn } from '../support/turns';

const FRESH_SEEDS = 10;

const rows: { fault: string; cause: string; named?: string; holds: boolean[] }[] = [];

export async function provePlanted(fault: string, cause: string, server, requests: object[]): Promise<void> {
  const context = { upstream: server, signal: new AbortController().signal };
  for (const request of requests) {
    const file = await recordFault(server, request);
    const proof = await proveFinding(file, undefined, context);
    const turn = readTurn(file);
    const runner = new TrialRunner(context);
    const holds: boolean[] = [];
    for (const { set } of (proof.remedies ?? []).filter((remedy) => remedy.set)) {
      let right = 0;
      for (let seed = 101; seed <= 100 + FRESH_SEEDS; seed++)
        right += Number(
          judge(turn.findings.find(isFault)!, await runner.run(requestOf(turn), { set, seed })) === 'right',
        );
      holds.push(right === FRESH_SEEDS);
    }
    rows.push({ fault, cause, named: proof.cause, holds });
    console.log(
      `${fault}: ${proof.cause}. ${proof.summary} ${proof.remedies?.map(({ summary }) => summary).join(' ')}`,
    );
    expect.soft([cause, 'unknown']).toContain(proof.cause);
    expect.soft(holds).not.toContain(false);
  }
}

export function printTable(): void {
  const lines = [...new Set(rows.map(({ fault }) => fault)), 'All'].map((fault) => {
    const own = rows.filter((row) => fault === 'All' || row.fault === fault);
    const right = own.filter(({ cause, named }) => cause === named).length;
    const unknown = own.filter(({ named }) => named === 'unknown').length;
    const holds = own.flatMap((row) => row.holds);
    const held = `${holds.filter(Boolean).length} of ${holds.length}`;
    return [fault, fault === 'All' ? '' : own[0]!.cause, right, unknown, own.length - right - unknown, held];
  });
  const head = ['Planted', 'True cause', 'Right', 'Unknown', 'Wrong', 'Settings that held'];
  console.log([head, head.map(() => '---'), ...lines].map((cells) => `| ${cells.join(' | ')} |`).join('\n'));
}
