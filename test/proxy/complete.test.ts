import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer, type IncomingMessage, request, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { expect, it, onTestFinished, vi } from 'vitest';
import { Completer, type RecoveryJob } from '../../src/proxy/background/completer';
import { startCli } from '../support/cli';
import { freePort, scratchDir } from '../support/files';
import { startLlamaServer } from '../support/llama-server';
import { describeWith } from '../support/programs';
import { scriptedRequest } from '../support/scripted-model';
import { readTurn } from '../support/turns';
import { call, fakeServer, open, proxyTo, SSE } from './harness';

const EVENT = 'data: {"choices":[]}\n\n';

it("counts the idle second from the agent's reply, not from the end of its recording", () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const recover = vi.fn(() => Promise.resolve('Done.'));
  const completer = new Completer({ recover, onDone: () => undefined });
  completer.requestBegan();
  completer.requestBegan();
  completer.requestEnded();
  vi.advanceTimersByTime(600);
  completer.add({ file: 'turn', upstream: { url: '' } });
  completer.recordingEnded();
  vi.advanceTimersByTime(399);
  expect(recover).not.toHaveBeenCalled();
  vi.advanceTimersByTime(1);
  expect(recover).toHaveBeenCalledOnce();
});

it('gives way to a new request, and takes the newest turn up first when the agent is idle', async () => {
  const held: ServerResponse[] = [];
  const server = await fakeServer('b9222', (response, { body }) => {
    response.writeHead(200, SSE).write(EVENT);
    if (body.includes('hold')) held.push(response);
    else response.end();
  });
  const runs: (RecoveryJob & { signal: AbortSignal })[] = [];
  const done: string[] = [];
  const recover = async (job: RecoveryJob, signal: AbortSignal) => {
    if (runs.push({ ...job, signal }) === 1) await once(signal, 'abort');
    signal.throwIfAborted();
    return 'Done.';
  };
  const complete = { recover, onDone: (file: string) => void done.push(file), quietMs: 0 };
  const { url, files, turns } = await proxyTo(server.url, { complete });

  await call(url, { stream: true }, { headers: { authorization: 'Bearer k' } });
  await expect.poll(() => runs.length).toBe(1);
  expect(runs[0]?.upstream.headers).toMatchObject({ authorization: 'Bearer k' });
  await call(url, undefined, { method: 'GET', path: '/props' });
  expect(runs[0]?.signal.aborted).toBe(false);

  (await open(url, { stream: true, hold: true })).resume();
  expect(runs[0]?.signal.aborted).toBe(true);
  await call(url, { stream: true, n: 2 });
  await turns(2);
  expect(runs).toHaveLength(1);
  held[0]?.end();
  await expect.poll(() => done).toEqual(files('turn-started').slice(0, 2).reverse());
});

describeWith(['llama-9222'], 'tokenscope proxy --complete', () => {
  it("hangs up for the agent, then recovers the newest turn with the agent's key, and writes no key", async () => {
    const server = await startLlamaServer({
      build: 9222,
      script: 'prefers-space',
      args: ['--api-key', 'hunter2'],
    });
    // Leaves recovery's first question unanswered, as a server would that is busy with a long prompt.
    let stalled: IncomingMessage | undefined;
    const relay = createServer((incoming, response) => {
      const { method, headers, url: path } = incoming;
      if (path?.startsWith('/v1/completions') && stalled === undefined) stalled = incoming.resume();
      else {
        const outgoing = request(server.url, { method, headers, path }, (reply) =>
          reply.pipe(response.writeHead(reply.statusCode ?? 502, reply.headers)),
        );
        incoming.pipe(outgoing.on('error', () => response.destroy()));
      }
    });
    await once(relay.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void relay.close().closeAllConnections());
    const upstream = `http://127.0.0.1:${(relay.address() as AddressInfo).port}`;
    const port = String(await freePort());
    const proxy = await startCli([
      'proxy',
      '--upstream',
      upstream,
      '--port',
      port,
      '--out',
      scratchDir(),
      '--complete',
    ]);
    await proxy.waitFor('it listened', () => proxy.stdout().includes('Listening'));
    const ask = () =>
      call(`http://127.0.0.1:${port}`, scriptedRequest(), { headers: { authorization: 'Bearer hunter2' } });

    await ask();
    await proxy.waitFor('it asked again', () => stalled !== undefined);
    await ask();
    await proxy.waitFor('it hung up', () => stalled?.socket.destroyed === true);
    await proxy.waitFor('it recovered one', () => proxy.stderr().includes('.tokens.jsonl: '));
    const files = proxy.stdout().trim().split('\n').slice(2);
    expect(readTurn(files[1]!).unknownTokens, proxy.stderr()).toBe(0);
    expect(files.map((file) => readFileSync(file, 'utf8')).join()).not.toContain('hunter2');
  });
});
