import { readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { compactCapture } from '../../src/app/compact';
import { readWholeTrace } from '../../src/storage/reading/whole-trace';
import { call, contentEvent, fakeServer, SSE } from '../proxy/harness';
import { turnIn } from '../storage/captures/turns';
import { startCli, startProxy } from '../support/cli';
import { scratchDir } from '../support/files';
import { figure } from './figures';
import { diskOf, longRun, longTrace } from './long-run';

const STORED = 5000;
const CPU = { warmUp: 100, rounds: 4, turns: 100 };

async function compactedRun(turns: number, clock: boolean) {
  const dir = scratchDir();
  let [second, file, trace] = [0, '', ''];
  for (const request of longRun({ turns, clock })) file = turnIn(dir, second++, (trace = longTrace(request)));
  const result = await compactCapture({ dir }, { signal: new AbortController().signal });
  expect(result).toMatchObject({ compacted: turns, problems: [] });
  expect(readWholeTrace(`${file}.gz`, Infinity).toString() === trace).toBe(true);
  return { ...diskOf(dir), plain: result.bytesBefore };
}

test.each([false, true])('the disk for a long run (clock: %s)', async (clock) => {
  const [tenth, whole] = [await compactedRun(30, clock), await compactedRun(300, clock)];
  const [growth, blockGrowth] = [whole.bytes / tenth.bytes, whole.allocated / tenth.allocated];
  const mb = (bytes: number) => `${(bytes / 1e6).toFixed(1)} MB`;
  figure(
    `disk for 300 turns that grow to 500 KB${clock ? ', with a clock in the system prompt' : ''}`,
    `${mb(whole.bytes)} (${mb(whole.allocated)} in blocks; ${mb(whole.plain)} plain), ` +
      `${growth.toFixed(1)}× that of 30 turns (${blockGrowth.toFixed(1)}× in blocks)`,
    'under 8 MB, at most 12×',
    whole.allocated < 8e6 && Math.max(growth, blockGrowth) <= 12,
  );
});

/** User and system time of all its threads, in Linux's ticks of 10 ms. */
function cpuMs(pid: number): number {
  const fields = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1]!.split(' ');
  return 10 * (Number(fields[11]) + Number(fields[12]));
}

test.runIf(process.platform === 'linux')('the CPU time of a turn under a budget', async () => {
  const server = await fakeServer('b9222', (response) =>
    response.writeHead(200, SSE).end(contentEvent('word ').repeat(30)),
  );
  const [request] = longRun({ turns: 1 });
  const recorder = await startProxy({ upstream: server.url });
  await call(recorder.url, request);
  const trace = readFileSync((await recorder.waitForTurns(1))[0]!);
  await recorder.stop();

  const arms = [];
  for (const budget of [null, '100GB', `${Math.floor((STORED * trace.length) / 1024)}KB`]) {
    const dir = scratchDir();
    for (let second = 0; second < STORED; second++) turnIn(dir, second, trace);
    const flags = ['--upstream', server.url, '--port', '0', '--out', dir, '--no-compress'];
    const proxy = await startCli(['proxy', ...flags, ...(budget ? ['--budget', budget] : [])]);
    const [url] = await proxy.waitFor('it printed its address', () =>
      /http:\S+:\d+(?=\D)/.exec(proxy.stdout()),
    );
    arms.push({ dir, url, pid: proxy.pid, began: 0 });
  }
  for (const arm of arms) for (let turn = 0; turn < CPU.warmUp; turn++) await call(arm.url, request);
  for (const arm of arms) arm.began = cpuMs(arm.pid);
  for (let round = 0; round < CPU.rounds; round++)
    for (const { url } of arms) for (let turn = 0; turn < CPU.turns; turn++) await call(url, request);
  await expect.poll(() => readdirSync(arms[2].dir).length).toBeLessThan(STORED + 50);

  const [none, roomy, full] = arms.map(({ pid, began }) => (cpuMs(pid) - began) / (CPU.rounds * CPU.turns));
  figure(
    'CPU time of a turn with a budget and 5,000 stored',
    `${(roomy / none).toFixed(2)}× that without (${none.toFixed(1)} ms), and ${(full / none).toFixed(2)}× when each turn removes one`,
    '1.5×',
    Math.max(roomy, full) <= 1.5 * none,
  );
});
