import { once } from 'node:events';
import { readFileSync, statSync } from 'node:fs';
import type { ServerResponse } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { gzipSync } from 'node:zlib';
import { describe, expect, it } from 'vitest';
import { proxyStatus } from '../../src/proxy/control/client';
import { MAX_EVENT_BYTES, MAX_REPLY_BYTES, MAX_REQUEST_BYTES } from '../../src/backends/limits';
import { runCli, startProxy, type StartedProxy } from '../support/cli';
import { call, contentEvent, fakeServer, ofType, open, readRecords, SSE } from './harness';

const MB = 2 ** 20;
const STREAM = { stream: true };
const GZIP = { 'content-encoding': 'gzip' };
const long = (size: number) => `{"a":"${'a'.repeat(size)}"}`;
const deep = () => `{"a":${'['.repeat(4 * MB)}${']'.repeat(4 * MB)}}`;
const wide = () => `{"a":[${'{},'.repeat(4 * MB)}{}]}`;

async function cappedProxy(reply: (response: ServerResponse) => unknown, heapMb = 64) {
  const server = await fakeServer('b9222', reply);
  const env = { NODE_OPTIONS: `--max-old-space-size=${heapMb}` };
  return { server, proxy: await startProxy({ upstream: server.url, env }) };
}

/** The turn ended whole, and both its trace and stderr say what was left out. */
async function expectNoted(proxy: StartedProxy, why: RegExp) {
  const [file = ''] = await proxy.waitForTurns(1);
  const records = readRecords(file);
  expect(records.at(-1)).toMatchObject({ type: 'end', reason: 'complete' });
  expect((await runCli(['check', file])).stdout).toMatch(why);
  expect(proxy.stderr()).toMatch(why);
  return records;
}

describe('past a limit, in a small heap', () => {
  it.each([
    [/request is larger than the limit of 32 MB/, () => long(MAX_REQUEST_BYTES), {}],
    [/request is larger/, () => long(MAX_REQUEST_BYTES + MB), { 'transfer-encoding': 'chunked' }],
    [/request is nested/, deep, {}],
    [/request has more than/, wide, {}],
    [/request is too large for a line/, () => '\0'.repeat(20 * MB), {}],
    [/request is compressed/, () => gzipSync(long(MB)), GZIP],
  ])('passes on %s', async (why, make, headers) => {
    const { server, proxy } = await cappedProxy((response) => response.end('{}'));
    const body = Buffer.from(make());
    expect((await call(proxy.url, body, { headers })).text).toBe('{}');
    expect(server.chats()[0]!.body.equals(body)).toBe(true);
    expect(ofType(await expectNoted(proxy, why), 'request')).toBeUndefined();
  });

  it.each([
    [/reply is larger than the limit of 64 MB/, () => long(MAX_REPLY_BYTES + MB), {}],
    [/reply is nested/, deep, {}],
    [/reply has more than/, wide, {}],
    [/reply is compressed/, () => gzipSync(contentEvent('a')), { ...SSE, ...GZIP }],
  ])('passes back %s', async (why, make, headers) => {
    const body = Buffer.from(make());
    const { proxy } = await cappedProxy((response) => response.writeHead(200, headers).end(body));
    const reply = await open(proxy.url, {});
    expect(reply.headers).toMatchObject(headers);
    expect((await buffer(reply)).equals(body)).toBe(true);
    expect(ofType(await expectNoted(proxy, why), 'frame')).toBeUndefined();
  });

  it.each([
    [/event of the reply is larger than the limit of 16 MB/, () => long(MAX_EVENT_BYTES + MB)],
    [/event of the reply is larger/, () => `${'a'.repeat(1018)}\ndata: `.repeat(MAX_EVENT_BYTES / 512)],
    [/event of the reply is nested/, deep],
  ])('passes back %s, and records the events around it', async (why, make) => {
    const body = Buffer.from(`${contentEvent('before')}data: ${make()}\n\n${contentEvent('after')}`);
    const { proxy } = await cappedProxy((response) => response.writeHead(200, SSE).end(body), 128);
    expect((await buffer(await open(proxy.url, STREAM))).equals(body)).toBe(true);
    const frames = (await expectNoted(proxy, why)).filter(({ json }) => json !== undefined);
    expect(frames.map(({ json }) => json.choices[0].delta.content)).toEqual(['before', 'after']);
  });

  it.runIf(process.platform === 'linux')('does not grow with a line that never ends', async () => {
    const chunk = Buffer.alloc(MB, 'a');
    const { proxy } = await cappedProxy(async (response) => {
      response.writeHead(200, SSE);
      for (let sent = 0; sent < 500; sent++) if (!response.write(chunk)) await once(response, 'drain');
      response.end();
    });
    let received = 0;
    for await (const bytes of await open(proxy.url, STREAM)) received += bytes.length;
    expect(received).toBe(500 * MB);
    const peakKb = /VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${proxy.pid}/status`, 'utf8'))?.[1];
    expect(Number(peakKb) / 1024).toBeLessThan(300);
  });
});

it('records a request and an event just within the limits', async () => {
  const event = contentEvent('a'.repeat(MAX_EVENT_BYTES - 1000));
  const { proxy } = await cappedProxy((response) => response.writeHead(200, SSE).end(event), 512);
  const body = long(MAX_REQUEST_BYTES - 1000);
  expect((await call(proxy.url, Buffer.from(body))).text === event).toBe(true);
  const records = readRecords((await proxy.waitForTurns(1))[0]!);
  expect(ofType(records, 'request').body === body).toBe(true);
  expect(ofType(records, 'frame').json.choices[0].delta.content.length).toBe(MAX_EVENT_BYTES - 1000);
  expect(proxy.stderr()).toBe('');
});

it('outlives a small event that is nested deeply where the proxy reads', async () => {
  const nested = '['.repeat(12_000) + ']'.repeat(12_000);
  const event = `data: {"generation_settings":{"grammar":"a","grammar_triggers":${nested},"preserved_tokens":${nested}}}\n\n`;
  const { proxy } = await cappedProxy((response) => response.writeHead(200, SSE).end(event));
  for (const turns of [1, 2]) {
    expect((await call(proxy.url, STREAM)).text).toBe(event);
    await proxy.waitForTurns(turns);
  }
  expect(proxy.stderr()).toBe('');
});

it('records an unstreamed reply of 60,000 tokens with their candidates, and takes them back out', async () => {
  const entry = { id: 12345, token: 'word', bytes: [119, 111, 114, 100], logprob: -1.2345678901234567 };
  const content = Array(60_000).fill({ ...entry, top_logprobs: Array(10).fill(entry) });
  const body = JSON.stringify({ choices: [{ finish_reason: 'stop', logprobs: { content } }] });
  const { proxy } = await cappedProxy((response) => response.end(body), 512);
  expect((await call(proxy.url, {})).text).toBe('{"choices":[{"finish_reason":"stop"}]}');
  await expect.poll(async () => (await proxyStatus(proxy.port))?.activeTurns).toBe(0);
  expect(statSync(proxy.turnFiles()[0]!).size).toBeGreaterThan(body.length);
});
