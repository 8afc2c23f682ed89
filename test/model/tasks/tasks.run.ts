/** How many tasks pi finishes on a real model: directly, through forge and through the guard. It leaves everything in out/tasks. */
import { cpSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT } from '../../../scripts/paths';
import { startForgeWith } from '../../bench/guard/forge';
import { runCli, startProxy } from '../../support/cli';
import { startGivenServer } from '../given-server';
import { piWorker, type Work } from './pi';
import { PRACTICE, TASKS } from './tasks';

const OUT = join(ROOT, 'out', 'tasks');
const CAPTURE = join(OUT, 'capture');
const LIMITS = { turns: 4, tokens: 200 };
/** SmolLM3's publisher recommends these. */
const SAMPLING = ['--temp', '0.6', '--top-p', '0.95'];
const FIRST_SEED = Number(process.env.TOKENSCOPE_MODEL_SEED ?? 1000);
/** On a busy CPU a first prompt can outlast forge's own limit. */
const PATIENT = ['--backend-timeout', '1800'];
const STARTS = {
  guard: (upstream) => startProxy({ upstream, args: ['--guard'] }),
  direct: (url) => ({ url }),
  forge: (upstream) => startForgeWith(upstream, PATIENT),
  'forge-prompt': (upstream) => startForgeWith(upstream, [...PATIENT, '--backend-capability', 'prompt']),
};
const WAYS = process.env.TOKENSCOPE_WAYS?.split(',') ?? Object.keys(STARTS);
const tasks = process.env.TOKENSCOPE_PRACTICE ? PRACTICE : TASKS;

function summary(works: Work[]) {
  const replies = works.flatMap(({ messages }) => messages).filter(({ role }) => role === 'assistant');
  return {
    done: works.filter(({ done }) => done).length,
    turns: replies.length,
    errors: replies.filter(({ stopReason }) => stopReason === 'error').length,
    calls: replies.flatMap(({ content }) => content).filter(({ type }) => type === 'toolCall').length,
  };
}

/** Each way has a server of its own, so that all run at once and none disturbs another's cache. */
async function workThrough(way: string) {
  const server = await startGivenServer(['-c', '8192', ...SAMPLING]);
  const { url, dir } = await STARTS[way](server.url);
  const work = piWorker(LIMITS);
  const works: Work[] = [];
  for (const [at, task] of tasks.entries()) {
    const result = await work(task, url, FIRST_SEED + at);
    works.push(result);
    console.log(way, task.name, summary([result]));
    writeFileSync(join(OUT, `${way}-${task.name}.json`), JSON.stringify(result));
    if (dir) cpSync(dir, CAPTURE, { recursive: true });
  }
  await server.stop();
  return [way, summary(works)] as const;
}

test('pi finishes twice as many tasks through the guard', { timeout: 7_200_000 }, async () => {
  rmSync(OUT, { recursive: true, force: true });
  mkdirSync(OUT, { recursive: true });
  const results = Object.fromEntries(await Promise.all(WAYS.map(workThrough)));
  console.table(results);

  const { turns } = JSON.parse((await runCli(['check', CAPTURE, '--json'])).stdout);
  const healthy = turns.filter(({ findings }) => findings.every(({ severity }) => severity === 'note'));
  const altered = healthy.filter(({ guard }) => guard.outcome !== 'passed');
  const outcomes = {};
  for (const { guard } of turns) {
    const name = `${guard.outcome} ${guard.how ?? ''}`.trim();
    outcomes[name] = (outcomes[name] ?? 0) + 1;
  }
  console.log(outcomes, `${altered.length} of ${healthy.length} healthy turns were altered.`);
  expect(altered).toEqual([]);
  const { guard, ...others } = results;
  expect(guard.done).toBeGreaterThan(0);
  expect(guard.done).toBeGreaterThanOrEqual(2 * Math.max(...Object.values(others).map(({ done }) => done)));
});
