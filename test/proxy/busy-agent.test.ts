/** The proxy beside a real server that is restarted, crowded, or given long requests with short pauses. */
import { request as httpRequest } from 'node:http';
import { expect, it } from 'vitest';
import { analyseRecords } from '../../src/analysis/analyse';
import { type Kept, recoverInPause, restoreCache } from '../../src/experiments/in-pauses';
import { recoverTurn } from '../../src/experiments/tasks';
import type { RecoveryJob } from '../../src/proxy/background/completer';
import { resuming } from '../../src/proxy/background/resuming';
import { startLlamaServer } from '../support/llama-server';
import { describeWith } from '../support/programs';
import { scriptedRequest } from '../support/scripted-model';
import { readTurn, tokensOf } from '../support/turns';
import { call, ofType, proxyTo } from './harness';
import { SLOTS_DEBUG } from './requests';

const script = 'prefers-space';
const asking = (content: string, more = {}) =>
  scriptedRequest({ messages: [{ role: 'user', content }], ...more });
const idsOf = (file: string) => tokensOf(readTurn(file)).flatMap(({ id, piece }) => [id, piece]);

/** Tries again and again, each time cut off after that many requests. Gives how many attempts it took. */
async function recoverInBursts({ file, upstream }: RecoveryJob, burst: number) {
  let abort = new AbortController();
  let left = 0;
  const onRequest = () => void (left-- === 0 && abort.abort());
  const job = { file, upstream: { ...upstream, onRequest } };
  const recover = resuming<Kept>((input, signal) => recoverInPause(input, { signal }));
  for (let attempts = 1; attempts <= 50; attempts++) {
    [abort, left] = [new AbortController(), burst];
    const summary = await recover(job, abort.signal).catch((error: unknown) => {
      if (!abort.signal.aborted) throw error;
    });
    if (summary !== undefined) return { summary, attempts };
  }
  throw new Error('It made no progress.');
}

for (const build of [7423, 9222] as const) {
  describeWith([`llama-${build}`], `b${build}`, () => {
    it('passes __verbose on after one turn and a restart with -v', async () => {
      const stock = await startLlamaServer({ build, script });
      const { url, turns } = await proxyTo(stock.url);
      const model = JSON.parse(
        (await call(url, undefined, { method: 'GET', path: '/props' })).text,
      ).model_path;
      await call(url, scriptedRequest());
      await turns(1);
      await stock.stop();
      const port = Number(new URL(stock.url).port);
      await startLlamaServer({ build, port, args: ['-m', model, '-v', '--log-disable'] });
      expect((await call(url, scriptedRequest())).text).toContain('__verbose');
      expect((await call(url, scriptedRequest({ stream: false }))).text).toContain('__verbose');
    });

    it('gives each of 32 turns at once on 4 slots its grammar', async () => {
      const server = await startLlamaServer({ build, script, env: SLOTS_DEBUG, args: ['-np', '4'] });
      const { url, turns } = await proxyTo(server.url);
      await Promise.all(Array.from({ length: 32 }, (_, at) => call(url, asking(`Task ${at}.`))));
      const grammars = (await turns(32)).map((records) => analyseRecords(records).grammar?.text);
      expect(grammars).toEqual(Array(32).fill(expect.stringContaining('execute_command')));
    });

    it('recovers in short bursts the tokens that one search finds', async () => {
      const upstream = await startLlamaServer({ build, script });
      const { url, turns, files } = await proxyTo(upstream.url);
      for (let turn = 0; turn < 3; turn++) await call(url, scriptedRequest());
      await turns(3);
      const [searched, ...others] = files('turn-started');
      const { summary } = await recoverTurn(searched!, { upstream, signal: new AbortController().signal });
      expect(idsOf(searched!)).not.toContain(null);
      const attempts = [];
      for (const [at, burst] of [5, 10].entries()) {
        const outcome = await recoverInBursts({ file: others[at]!, upstream }, burst);
        expect(outcome.summary).toBe(summary);
        expect(idsOf(others[at]!)).toEqual(idsOf(searched!));
        attempts.push(outcome.attempts);
      }
      expect(attempts[0]).toBeGreaterThan(1);
    });
  });
}

describeWith(['llama-9222'], 'a growing conversation', () => {
  it('has its prompt recorded when the request is long', async () => {
    const server = await startLlamaServer({ build: 9222, script });
    const { url, turns } = await proxyTo(server.url);
    await call(url, asking('Look around.', { user: 'x'.repeat(40_000) }));
    const [records = []] = await turns(1);
    expect(ofType(records, 'prompt').text).toContain('Look around.');
  });

  it('is recovered newest turn first, and keeps its cache', async () => {
    const server = await startLlamaServer({ build: 9222, script, args: ['-np', '1', '--cache-ram', '0'] });
    const messages: object[] = [];
    const requests = Array.from({ length: 4 }, (_, at) => {
      messages.push({ role: 'user', content: `Step ${at}. ${'Go on. '.repeat(30)}` });
      return scriptedRequest({ messages });
    });
    const reread = async (url: string, request: unknown) =>
      Number([...(await call(url, request)).text.matchAll(/"prompt_n":(\d+)/g)].at(-1)?.[1]);
    let direct = 0;
    for (const request of requests) direct = await reread(server.url, request);

    const done: string[] = [];
    let restored = false;
    const recover = resuming<Kept>((job, signal) => recoverInPause(job, { signal }));
    const { url, files, turns, events } = await proxyTo(server.url, {
      complete: {
        quietMs: 0,
        recover,
        restore: async (job, signal) => restoreCache(job, { signal }).then(() => (restored = true)),
        onDone: (file) => void done.push(file),
      },
    });
    // The agent counts as busy for as long as this request is unfinished.
    const busy = httpRequest(`${url}/v1/embeddings`, { method: 'POST', agent: false }).on(
      'error',
      () => undefined,
    );
    busy.write('{');
    await expect.poll(() => events).toContainEqual({ type: 'request' });
    for (const request of requests.slice(0, 3)) await call(url, request);
    await turns(3);
    busy.destroy();
    await expect.poll(() => restored).toBe(true);
    const [first, second, third] = files('turn-started');
    expect(done).toEqual([third, first, second]);
    expect(done.map((file) => readTurn(file).unknownTokens)).toEqual([0, 0, 0]);
    const proxied = await reread(url, requests[3]);
    expect(proxied).toBeLessThanOrEqual(direct * 1.2);
  });
});
