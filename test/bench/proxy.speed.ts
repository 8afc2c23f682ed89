import { readFileSync } from 'node:fs';
import type { ServerResponse } from 'node:http';
import { finished } from 'node:stream/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { fakeServer, open, SSE } from '../proxy/harness';
import { type StartedProxy, startProxy } from '../support/cli';
import { figure, median } from './figures';
import { startBarePipe, startMitmdump } from './rivals';
import { frames } from './traces';

const EVENT_BYTES = 880;
const FLOOD = { events: 50_000, rounds: 7 };
/** A p99 varies much from one process to the next, so each run starts both anew. */
const PACED = { events: 1000, runs: 5, rounds: 5, intervalMs: 2 };
const REQUEST = { stream: true, messages: [{ role: 'user', content: 'Write the files.' }] };
const DONE = 'data: [DONE]\n\n';

const asEvent = (data: string) => `data: ${data}\n\n`;

/** One timing is dropped, and the model's name is stretched until the events have the wanted size on average. */
function madeUpTurn(count: number) {
  const short = [...frames(count + 10, 1)]
    .slice(-count)
    .map((data) => data.replace(/,"predicted_per_second":[\d.]+/, ''));
  const padding = '-'.repeat(Math.round(EVENT_BYTES - short.map(asEvent).join('').length / count));
  const sent = short.map((data) => data.replace('made-up', `made-up${padding}`));
  const restored = sent.map((data, at) =>
    at === count - 1 ? data : data.replace(/,"logprobs":.*\]\}\]\}(?=\}\],)|,"timings":\{.*?\}/g, ''),
  );
  const stream = (all: string[]) => Buffer.from(all.map(asEvent).join('') + DONE);
  return { sent, whole: stream(sent), restored: stream(restored) };
}

/** Also waits until the last turn's file is closed. */
async function expectRecorded(proxy: StartedProxy, turns: number, sent: string[]) {
  for (const file of await proxy.waitForTurns(turns)) {
    const lines = readFileSync(file, 'utf8').split('\n');
    const { added } = JSON.parse(lines.find((line) => line.startsWith('{"type":"request"'))!);
    expect(added).toMatchObject({ n_probs: 10, timings_per_token: true });
    const recorded = lines.flatMap(
      (line) => /^\{"type":"frame","t":[\d.]+,"json":(.*)\}$/.exec(line)?.[1] ?? [],
    );
    expect(recorded.length).toBe(sent.length);
    expect(recorded.findIndex((data, at) => data !== sent[at])).toBe(-1);
  }
}

async function receive(url: string, expected: Buffer, onChunk?: (chunk: Buffer) => void) {
  const start = performance.now();
  const chunks: Buffer[] = [];
  const reply = await open(url, REQUEST);
  reply.on('data', (chunk: Buffer) => {
    onChunk?.(chunk);
    chunks.push(chunk);
  });
  await finished(reply);
  const seconds = (performance.now() - start) / 1000;
  expect(Buffer.concat(chunks).equals(expected), 'the agent got every byte').toBe(true);
  return seconds;
}

/** The median of each measure. They take turns, after one round to warm up. */
async function sideBySide(rounds: number, measures: (() => Promise<number>)[]) {
  const results = measures.map((): number[] => []);
  for (let round = 0; round <= rounds; round++) {
    for (const [at, measure] of measures.entries()) {
      results[at].push(await measure());
      // What one still has to save must not slow the next.
      await sleep(200);
    }
  }
  return results.map((values) => median(values.slice(1)));
}

test('throughput while recording', async () => {
  const { sent, whole, restored } = madeUpTurn(FLOOD.events);
  // Each event is an HTTP chunk, as llama-server sends it. They are framed beforehand, so the server is never the limit.
  const chunks = [...sent.map(asEvent), DONE].map((event) => `${event.length.toString(16)}\r\n${event}\r\n`);
  const framed = Buffer.from(chunks.join(''));
  const { url: upstream } = await fakeServer('b9222', (response) => {
    response.writeHead(200, SSE).flushHeaders();
    response.socket!.write(framed, () => response.end());
  });
  const proxy = await startProxy({ upstream });
  const [mitmdump, pipe] = [await startMitmdump(upstream), await startBarePipe(upstream)];

  const rate = (url: string, expected: Buffer) => async () => sent.length / (await receive(url, expected));
  const [ours, theirs, bare] = await sideBySide(FLOOD.rounds, [
    rate(proxy.url, restored),
    rate(mitmdump.url, whole),
    rate(pipe.url, whole),
  ]);
  await expectRecorded(proxy, FLOOD.rounds + 1, sent);
  await Promise.all([proxy.stop(), mitmdump.stop(), pipe.stop()]);
  expect(mitmdump.savedBytes()).toBeGreaterThan((FLOOD.rounds + 1) * whole.length);

  const thousands = (perSecond: number) => `${(perSecond / 1000).toFixed(0)}k`;
  figure(
    'proxy throughput',
    `${thousands(ours)} events/s, ${(ours / theirs).toFixed(1)}× mitmdump (${thousands(theirs)}; a bare pipe ${thousands(bare)})`,
    '1.5×',
    ours >= 1.5 * theirs,
  );
});

test('delay per token', async () => {
  const { sent, whole, restored } = madeUpTurn(PACED.events);
  let sentAt: number[] = [];
  async function pace(response: ServerResponse) {
    response.writeHead(200, SSE).flushHeaders();
    const start = performance.now();
    for (const [at, data] of sent.entries()) {
      await sleep(Math.max(1, Math.round(start + (at + 1) * PACED.intervalMs - performance.now())));
      sentAt.push(performance.now());
      response.write(asEvent(data));
    }
    response.end(DONE);
  }
  const { url: upstream } = await fakeServer('b9222', pace);

  const p99 = (url: string, expected: Buffer) => async () => {
    sentAt = [];
    const delays: number[] = [];
    let lineFeeds = 0;
    await receive(url, expected, (chunk) => {
      const now = performance.now();
      for (let at = -1; (at = chunk.indexOf('\n', at + 1)) >= 0;)
        if (++lineFeeds % 2 === 0 && delays.length < sent.length) delays.push(now - sentAt[delays.length]);
    });
    return delays.sort((a, b) => a - b)[Math.ceil(0.99 * sent.length) - 1];
  };
  const runs: number[][] = [];
  for (let run = 0; run < PACED.runs; run++) {
    const [proxy, pipe] = [await startProxy({ upstream }), await startBarePipe(upstream)];
    runs.push(await sideBySide(PACED.rounds, [p99(proxy.url, restored), p99(pipe.url, whole)]));
    await expectRecorded(proxy, PACED.rounds + 1, sent);
    await Promise.all([proxy.stop(), pipe.stop()]);
  }
  const [ours, bare] = [0, 1].map((at) => median(runs.map((run) => run[at])).toFixed(2));
  const ratios = runs.map(([through, piped]) => through / piped).sort((a, b) => a - b);
  figure(
    'delay per token, p99',
    `${median(ratios).toFixed(2)}× a bare pipe (${ours} ms and ${bare} ms); ` +
      `the ${PACED.runs} runs gave ${ratios.map((ratio) => ratio.toFixed(2)).join(', ')}`,
    '1.5×',
    median(ratios) <= 1.5,
  );
});
