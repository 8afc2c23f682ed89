import { once } from 'node:events';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { proxyStatus } from '../../src/proxy/control/client';
import { runCli, startCli, startProxy } from '../support/cli';
import { fixture, freePort, scratchDir } from '../support/files';
import { startLlamaServer } from '../support/llama-server';
import { describeWith } from '../support/programs';
import { call, fakeServer, open, readRecords, SSE } from './harness';

const EVENT = 'data: {"choices":[]}\n\n';
const REQUEST = fixture('scripted-model', 'request.json');
const flags = (upstream: string, port: number) => [
  '--upstream',
  upstream,
  '--port',
  `${port}`,
  '--out',
  scratchDir(),
];

describe('tokenscope proxy', () => {
  it('marks an open turn stopped on SIGTERM', async () => {
    const server = await fakeServer('b9222', (response) => response.writeHead(200, SSE).write(EVENT));
    const proxy = await startProxy({ upstream: server.url });
    await once(await open(proxy.url, { stream: true }), 'data');
    process.kill(proxy.pid, 'SIGTERM');
    await expect.poll(() => readRecords(proxy.turnFiles()[0]!).at(-1).reason).toBe('stopped');
  });

  it('outlives its stdout and stderr', async () => {
    const server = await fakeServer('b9222', (response) => response.writeHead(200, SSE).end(EVENT));
    const port = await freePort();
    const proxy = await startCli(['proxy', ...flags(server.url, port)]);
    await proxy.waitFor('it listened', () => proxy.stdout().includes(`:${port}`));
    proxy.child.stdout.destroy();
    proxy.child.stderr.destroy();
    for (let turn = 0; turn < 3; turn++) {
      expect((await call(`http://127.0.0.1:${port}`, { stream: true })).text).toBe(EVENT);
      await expect.poll(async () => (await proxyStatus(port))?.activeTurns).toBe(0);
    }
  });

  it('exits 2 with one line when its port is taken', async () => {
    const [server, other] = [await fakeServer('', () => {}), await fakeServer('', () => {})];
    const { code, stderr } = await runCli(['proxy', ...flags(server.url, Number(new URL(other.url).port))]);
    expect(code).toBe(2);
    expect(stderr).toMatch(/^.*already in use.*\n$/);
  });

  it('exits 0 when idle', async () => {
    const server = await fakeServer('', () => {});
    expect((await runCli(['proxy', ...flags(server.url, 0), '--idle-exit', '0.001'])).code).toBe(0);
  });
});

describeWith(['llama-7423'], 'tokenscope send', () => {
  it('prints the finding and exits 0, and exits 2 when refused or when the server is down', async () => {
    const server = await startLlamaServer({
      build: 7423,
      script: 'prefers-compact',
      args: ['--api-key', 'k'],
    });
    const args = [
      'send',
      REQUEST,
      '--upstream',
      server.url,
      '--out',
      join(scratchDir(), 'turn.tokens.jsonl'),
    ];
    const send = (key?: string) => runCli(args, { env: { LLAMA_API_KEY: key } });
    expect(await send('k')).toMatchObject({ code: 0, stdout: expect.stringContaining('anomalous-prefix') });
    expect(await send()).toMatchObject({ code: 2, stderr: expect.stringContaining('API key') });
    await server.stop();
    expect(await send('k')).toMatchObject({ code: 2, stderr: expect.stringContaining('Cannot reach') });
  });
});
