/** The less common corners of HTTP, and who gets in. */
import { once } from 'node:events';
import { request } from 'node:http';
import { beforeEach, expect, it } from 'vitest';
import { proxyStatus } from '../../src/proxy/control/client';
import { startProxy, type StartedProxy } from '../support/cli';
import { call, CHAT, contentEvent, fakeServer, ofType, readAll, readRecords, SSE } from './harness';

const EVENT = contentEvent('a');
let server: Awaited<ReturnType<typeof fakeServer>>;
let other: typeof server;
let proxy: StartedProxy;

beforeEach(async () => {
  other = await fakeServer('', (response) => response.end());
  server = await fakeServer('b9222', (response, { url }) => {
    if (url.includes('moved')) response.writeHead(307, { location: `${other.url}${CHAT}` }).end();
    else response.writeHead(200, { ...SSE, 'content-length': EVENT.length }).end(EVENT);
  });
  proxy = await startProxy({ upstream: server.url });
});

it('records a chunked upload that waits for 100 Continue, and forgets one that is abandoned', async () => {
  const begin = async () => {
    const outgoing = request(proxy.url + CHAT, { method: 'POST', headers: { expect: '100-continue' } });
    await once(outgoing, 'continue');
    outgoing.write('{"stream"');
    return outgoing;
  };
  (await begin()).on('error', () => {}).destroy();
  const [reply] = await once((await begin()).end(':true}'), 'response');
  expect((await readAll(reply)).text).toBe(EVENT);
  expect(ofType(readRecords((await proxy.waitForTurns(1))[0]!), 'request').body).toBe('{"stream":true}');
  await expect.poll(async () => (await proxyStatus(proxy.port))?.activeTurns).toBe(0);
  expect(server.chats()).toHaveLength(1);
});

it('passes HEAD on, and an upgrade as a plain request', async () => {
  const head = await call(proxy.url, undefined, { method: 'HEAD' });
  expect(head).toMatchObject({ status: 200, text: '', headers: { 'content-length': `${EVENT.length}` } });
  const headers = { connection: 'upgrade', upgrade: 'websocket' };
  expect((await call(proxy.url, undefined, { method: 'GET', headers })).text).toBe(EVENT);
  expect(server.seen.at(-1)!.headers.upgrade).toBeUndefined();
  expect(proxy.turnFiles()).toEqual([]);
});

it('reaches no other server, whatever names one', async () => {
  const { host } = new URL(other.url);
  const headers = { host, 'x-forwarded-host': host };
  for (const path of [`${other.url}${CHAT}`, `//${host}/a`, `/@${host}/a`]) {
    expect((await call(proxy.url, {}, { path, headers })).text).toBe(EVENT);
  }
  const moved = await call(proxy.url, {}, { path: `${CHAT}?moved` });
  expect(moved).toMatchObject({ status: 307, headers: { location: `${other.url}${CHAT}` } });
  await expect(call(proxy.url, undefined, { method: 'CONNECT', path: host })).rejects.toThrow();
  await proxy.waitForTurns(2);
  expect(other.seen).toEqual([]);
});

it('refuses pages, on the server’s routes and on its own', async () => {
  const foreign: Record<string, string>[] = [
    { host: 'other.test' },
    { origin: other.url },
    { 'sec-fetch-site': 'same-site', 'sec-fetch-dest': 'script' },
  ];
  for (const headers of foreign) expect((await call(proxy.url, {}, { headers })).status).toBe(403);
  for (const headers of [...foreign, { origin: proxy.url }, { 'sec-fetch-site': 'none' }]) {
    expect((await call(proxy.url, {}, { path: '/__tokenscope/pause', headers })).status).toBe(403);
  }
  expect(server.seen).toEqual([]);
  expect(await proxyStatus(proxy.port)).toMatchObject({ paused: false });
  expect(proxy.stderr()).toBe('');
});
