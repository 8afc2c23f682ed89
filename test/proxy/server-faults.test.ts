import { once } from 'node:events';
import { describe, expect, it } from 'vitest';
import { runCli, startProxy } from '../support/cli';
import { startLlamaServer } from '../support/llama-server';
import { describeWith } from '../support/programs';
import { scriptedRequest } from '../support/scripted-model';
import { call, fakeServer, ofType, open, readAll, readRecords, SSE, steady } from './harness';

const script = 'prefers-space';
const ENDLESS = scriptedRequest({
  tools: undefined,
  grammar: 'root ::= "a"+',
  ignore_eos: true,
  max_tokens: 30_000,
});
const ROOMY = ['-c', '32768', '-np', '1'];
const checked = async (file: string) => (await runCli(['check', file])).stdout;

describeWith(['llama-7423', 'llama-9222'], 'a real server', () => {
  it('is killed mid-reply, is down, and comes back as another build', async () => {
    const first = await startLlamaServer({ build: 7423, script, args: ROOMY });
    const proxy = await startProxy({ upstream: first.url });
    const reply = await open(proxy.url, ENDLESS);
    const whole = readAll(reply);
    await once(reply, 'data');
    process.kill(first.pid, 'SIGKILL');
    expect(await whole).toMatchObject({ status: 200, complete: false });
    await first.stop();
    expect((await call(proxy.url, scriptedRequest())).status).toBe(502);

    // The older build binds with SO_REUSEPORT, and its closed connections hold the port against any other way.
    const port = Number(new URL(first.url).port);
    const second = await startLlamaServer({ build: 9222, script, port, args: ['--reuse-port'] });
    await call(second.url, scriptedRequest());
    const direct = await call(second.url, scriptedRequest());
    expect(steady((await call(proxy.url, scriptedRequest())).text)).toBe(steady(direct.text));

    const files = await proxy.waitForTurns(3);
    const turns = files.map(readRecords);
    expect(turns.map((turn) => ofType(turn, 'end').reason)).toEqual([
      'server-lost',
      'unreachable',
      'complete',
    ]);
    const [before, , after] = turns.map((turn) => ofType(turn, 'server'));
    expect([before.flavor, after.flavor]).toEqual(['mainline', 'mainline']);
    expect(after.build).not.toBe(before.build);
    expect(await checked(files[0]!)).toMatch(/tokens?\n.*server-error.*middle of its reply/s);
    expect(await checked(files[1]!)).toMatch(/server-error.*Cannot reach/s);
  });

  it.skipIf(process.platform === 'win32')('stalls, and is waited for until the agent gives up', async () => {
    const server = await startLlamaServer({ build: 9222, script, args: ROOMY });
    const proxy = await startProxy({ upstream: server.url });
    const abandoned = await open(proxy.url, ENDLESS);
    await once(abandoned, 'data');
    process.kill(server.pid, 'SIGSTOP');
    abandoned.destroy();
    const patient = call(proxy.url, scriptedRequest());
    // Its file appears once the proxy has given up on /props.
    await expect.poll(() => proxy.turnFiles()).toHaveLength(2);
    process.kill(server.pid, 'SIGCONT');
    expect(await patient).toMatchObject({ complete: true, text: expect.stringMatching(/\[DONE\]\s+$/) });
    const files = await proxy.waitForTurns(2);
    expect(files.map((file) => ofType(readRecords(file), 'end').reason)).toEqual(['client-left', 'complete']);
    expect(await checked(files[0]!)).toMatch(/hung up/);
  });
});

describe('a server that sends garbage', () => {
  const NOISE = Buffer.from(Array.from({ length: 5000 }, (_, index) => (index * 7919) % 251));

  it.each([
    ['noise in a stream', SSE, NOISE],
    [
      'broken events',
      SSE,
      Buffer.from('data: {"choices":[{"logprobs":\n\ndata: \xff\n\ndata: 7\n\n', 'latin1'),
    ],
    ['noise for JSON', { 'content-type': 'application/json' }, NOISE],
    ['a web page', { 'content-type': 'text/html' }, Buffer.from('<html>Welcome</html>')],
  ])('has %s passed on, kept and marked', async (_name, headers, bytes) => {
    const server = await fakeServer('b9222', (response) => response.writeHead(200, headers).end(bytes));
    const proxy = await startProxy({ upstream: server.url });
    expect(await call(proxy.url, { stream: true })).toMatchObject({
      text: bytes.toString('latin1'),
      complete: true,
    });
    const [file = ''] = await proxy.waitForTurns(1);
    expect(ofType(readRecords(file), 'frame')).toBeDefined();
    expect(await checked(file)).toMatch(/error stream-protocol/);
  });

  it.each([
    ['no HTTP', 'SSH-2.0-other\r\n'],
    ['a switch of protocols', 'HTTP/1.1 101 Switching\r\nConnection: upgrade\r\nUpgrade: websocket\r\n\r\n'],
  ])('has the agent cut off after %s', async (_name, bytes) => {
    const server = await fakeServer('b9222', (response) => response.socket?.write(bytes));
    const proxy = await startProxy({ upstream: server.url });
    await expect(call(proxy.url, { stream: true })).rejects.toThrow('socket hang up');
    expect(await checked((await proxy.waitForTurns(1))[0]!)).toMatch(/server-error.*gave no reply/s);
  });
});
