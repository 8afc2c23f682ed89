import { expect, test } from 'vitest';
import { call, ofType, readRecords } from '../proxy/harness';
import { startProxy } from '../support/cli';
import { scriptedRequest } from '../support/scripted-model';
import { figure, median, quartiles } from './figures';
import { longRun } from './long-run';
import { startServerFor } from './long-run-server';

/** As many rounds as fit, since one build templates this request several times as fast as the other. */
const MEASURE_MS = 20_000;
const FEWEST_ROUNDS = 3;
/** The proxy has the request templated again within this time of its reply, whether or not the agent pauses. */
const BUSY_MS = 2000;

test.each([7423, 9222] as const)('turn 300 through the proxy on b%i', async (build) => {
  const last = Array.from(longRun()).at(-1)!;
  const tools = [...last.tools, ...scriptedRequest().tools];
  const body = Buffer.from(JSON.stringify(scriptedRequest({ ...last, tools })));
  const server = await startServerFor(build, body);
  const proxy = await startProxy({ upstream: server.url });
  let proxied = 0;

  /** By the agent's clock, from its request to the reply's end. */
  async function turnMs(url: string): Promise<number> {
    const start = performance.now();
    const { text } = await call(url, body);
    const ms = performance.now() - start;
    expect(text).toContain('"finish_reason":"tool_calls"');
    if (url === proxy.url) proxied++;
    return ms;
  }

  /** The mean of turns that follow each other at once, so that the proxy's questions fall among them. */
  async function busyMs(url: string): Promise<number> {
    for (const end = performance.now() + BUSY_MS; performance.now() < end;) await turnMs(url);
    const times: number[] = [];
    for (const end = performance.now() + BUSY_MS; performance.now() < end;) times.push(await turnMs(url));
    return times.reduce((sum, ms) => sum + ms) / times.length;
  }

  async function compare(what: string, measure: (url: string) => Promise<number>) {
    const pairs: number[][] = [];
    const end = performance.now() + MEASURE_MS;
    while (pairs.length < FEWEST_ROUNDS || performance.now() < end) {
      const pair: number[] = [];
      // The order turns around, so that a drift in the machine's speed favours neither.
      for (const at of pairs.length % 2 === 0 ? [0, 1] : [1, 0]) {
        pair[at] = await measure([proxy.url, server.url][at]);
        await settled();
      }
      pairs.push(pair);
    }
    const [low, ratio, high] = quartiles(pairs.map(([through, direct]) => through / direct));
    figure(
      `turn 300 through the proxy on b${build}, ${what}`,
      `${ratio.toFixed(2)}× a direct request (${median(pairs.map(([, direct]) => direct)).toFixed(0)} ms), ` +
        `quartiles ${low.toFixed(2)} and ${high.toFixed(2)}; ${pairs.length} rounds`,
      '1.05×',
      ratio <= 1.05,
    );
  }

  let checked = 0;
  /** Until every turn is closed, with its whole prompt. */
  async function settled(): Promise<void> {
    for (const file of proxy.turnFiles().slice(checked)) {
      await expect
        .poll(() => ofType(readRecords(file), 'end'), { interval: 250, timeout: 60_000 })
        .toBeDefined();
      expect(ofType(readRecords(file), 'prompt').text.length).toBeGreaterThan(400_000);
      checked++;
    }
    expect(checked).toBe(proxied);
  }

  // The first fills the server's cache, as the earlier turns would have.
  for (const url of [server.url, proxy.url]) await turnMs(url);
  await settled();
  await compare('with pauses', turnMs);
  await compare('with no pause', busyMs);
  await Promise.all([proxy.stop(), server.stop()]);
});
