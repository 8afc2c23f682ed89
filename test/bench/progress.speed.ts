import { readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { call } from '../proxy/harness';
import { startLlamaServer } from '../support/llama-server';
import { scriptedRequest } from '../support/scripted-model';
import { figure, median, quartiles } from './figures';

const ROUNDS = 21;
/** Small batches and a tiny model make the reports as dear as they can be, beside the reading. */
const FLAGS = ['-np', '1', '-b', '128', '--cache-ram', '0'];

/** In milliseconds, with all of its threads. */
function cpuTime(pid: number): number {
  const ofThread = (thread: string) =>
    parseInt(readFileSync(`/proc/${pid}/task/${thread}/schedstat`, 'utf8'));
  return readdirSync(`/proc/${pid}/task`).reduce((sum, thread) => sum + ofThread(thread) / 1e6, 0);
}

test.each([7423, 9222] as const)('what progress costs b%i', async (build) => {
  const { url, pid, stop } = await startLlamaServer({ build, script: 'prefers-space', args: FLAGS });
  const messages = [{ role: 'user', content: 'x'.repeat(1500) }];
  let reports = 0;
  async function cost(return_progress: boolean) {
    const before = cpuTime(pid);
    const { text } = await call(url, scriptedRequest({ messages, cache_prompt: false, return_progress }));
    expect(text.includes('prompt_progress')).toBe(return_progress);
    reports = Math.max(reports, text.split('prompt_progress').length - 1);
    return cpuTime(pid) - before;
  }
  const pairs: { asked: number; plain: number }[] = [];
  for (let round = 0; round < ROUNDS; round++) {
    const asksFirst = round % 2 === 0;
    const [first, second] = [await cost(asksFirst), await cost(!asksFirst)];
    pairs.push(asksFirst ? { asked: first, plain: second } : { asked: second, plain: first });
  }
  await stop();
  const [low, middle, high] = quartiles(pairs.map(({ asked, plain }) => Math.round((100 * asked) / plain)));
  const each = median(pairs.map(({ asked, plain }) => (asked - plain) / reports));
  const measured = `${middle}% of the time without (quartiles ${low}% and ${high}%), ${each.toFixed(2)} ms a report`;
  figure(`b${build}'s CPU time with progress`, measured, '1 ms a report', each <= 1);
});
