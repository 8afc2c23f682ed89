import { once } from 'node:events';
import { readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import type { ServerResponse } from 'node:http';
import { describe, expect, it } from 'vitest';
import { pauseProxy, proxyStatus, stopProxy, watchProxy } from '../../src/proxy/control/client';
import { exposure } from '../../src/proxy/transport/origins';
import { freePort } from '../support/files';
import { call, CHAT, fakeServer, open, proxyTo, readAll, SSE } from './harness';

const EVENT = 'data: {"choices":[{"finish_reason":null,"delta":{"content":"a"}}]}\n\n';
const STREAM = { stream: true };
const answering = () => fakeServer('b9222', (response) => response.writeHead(200, SSE).end(EVENT));
const stalling = (replies: ServerResponse[] = []) =>
  fakeServer('b9222', (response) => replies.push(response) && response.writeHead(200, SSE).write(EVENT));

describe('faults', () => {
  it('answers 502 for a server that is down, and keeps the turn', async () => {
    const { url, turns } = await proxyTo(`http://127.0.0.1:${await freePort()}`);
    const reply = await call(url, STREAM);
    expect(reply.status).toBe(502);
    expect(JSON.parse(reply.text).error.message).toMatch(/Cannot reach the server.*Start it/);
    expect((await turns(1))[0]!.at(-1).reason).toBe('unreachable');
    expect((await call(url, undefined, { method: 'GET', path: '/health' })).status).toBe(502);
  });

  it('cuts the agent off when the server dies mid-reply, after all that came', async () => {
    const server = await fakeServer('b9222', (response) =>
      response.writeHead(200, SSE).write(`${EVENT}data: {"cho`, () => response.destroy()),
    );
    const { url, turns } = await proxyTo(server.url);
    expect(await call(url, STREAM)).toMatchObject({ text: `${EVENT}data: {"cho`, complete: false });
    expect((await turns(1))[0]!.at(-1).reason).toBe('server-lost');
  });

  it('cuts the agent off when the server dies before replying, and does not retry', async () => {
    const server = await fakeServer('b9222', (response) => response.destroy());
    const { url, turns } = await proxyTo(server.url);
    await expect(call(url, {})).rejects.toThrow('socket hang up');
    expect((await turns(1))[0]!.at(-1).reason).toBe('server-lost');
    expect(server.chats()).toHaveLength(1);
  });

  it('has the turn on disk as it happens, and hangs up when the agent does', async () => {
    const replies: ServerResponse[] = [];
    const { url, turns, files } = await proxyTo((await stalling(replies)).url);
    const reply = await open(url, STREAM);
    expect(String(await once(reply, 'data'))).toBe(EVENT);
    await expect.poll(() => readFileSync(files('turn-started')[0]!, 'utf8')).toContain('"content":"a"');
    reply.destroy();
    await once(replies[0]!, 'close');
    expect((await turns(1))[0]!.at(-1).reason).toBe('client-left');
  });

  it('makes the server wait for a slow agent, and loses nothing', async () => {
    const event = EVENT.replace('"a"', `"${'a'.repeat(2 ** 16)}"`);
    let written = 0;
    const server = await fakeServer('b9222', async (response) => {
      response.writeHead(200, SSE);
      for (; written < 800; written++) if (!response.write(event)) await once(response, 'drain');
      response.end();
    });
    const reply = await open((await proxyTo(server.url)).url, STREAM);
    let before = -1;
    await expect.poll(() => before === (before = written), { interval: 200 }).toBe(true);
    expect(written).toBeLessThan(800);
    expect((await readAll(reply)).text.length).toBe(800 * event.length);
  });

  it('serves the agent when the disk fails, reports it, and recovers', async () => {
    const { url, port, out, events, turns } = await proxyTo((await answering()).url);
    rmSync(out, { recursive: true });
    writeFileSync(out, '');
    expect((await call(url, STREAM)).text).toBe(EVENT);
    expect(events).toMatchObject([{ type: 'request' }, { type: 'problem' }]);
    expect((await proxyStatus(port))?.problem).toContain(out);
    rmSync(out);
    await call(url, STREAM);
    await turns(1);
    expect((await proxyStatus(port))?.problem).toBeNull();
  });
});

describe('privacy', () => {
  it('passes credentials on and writes none, in files for the user alone', async () => {
    const server = await answering();
    const address = `${server.url.replace('//', '//me:secret1@')}/base?key=secret2`;
    const { url, port, out, turns, files } = await proxyTo(address);
    const headers = { authorization: 'Bearer secret3' };
    await call(url, { ...STREAM, api_key: 'secret4' }, { path: `${CHAT}?token=secret5`, headers });
    await turns(1);
    expect(server.chats()[0]).toMatchObject({ url: `/base${CHAT}?token=secret5&key=secret2`, headers });
    const [file = ''] = files('turn-ended');
    expect(readFileSync(file, 'utf8') + JSON.stringify(await proxyStatus(port))).not.toContain('secret');
    expect([statSync(out).mode & 0o777, statSync(file).mode & 0o777]).toEqual([0o700, 0o600]);
  });

  it('forwards only to its upstream, within the base path', async () => {
    const [server, other] = [await answering(), await answering()];
    const { url } = await proxyTo(`${server.url}/base`);
    for (const path of [`${other.url}/a?b`, '/../c']) await call(url, undefined, { method: 'GET', path });
    expect(server.seen.map((seen) => seen.url)).toEqual(['/base/a?b', '/base/c']);
    expect(other.seen).toEqual([]);
  });

  it.each([
    [{ host: 'other.test' }, 403],
    [{ host: 'localhost:1' }, 200],
    [{ host: 'mine.test:1' }, 200],
    [{ origin: 'http://other.test' }, 403],
    [{ origin: 'null' }, 403],
    [{ origin: 'http://app.test' }, 200],
    [{ host: 'localhost:1', origin: 'http://localhost:1' }, 200],
    [{ 'sec-fetch-site': 'cross-site' }, 403],
  ])('answers %j with %d', async (headers, status) => {
    const allowed = { allowHosts: ['mine.test'], allowOrigins: ['http://app.test'] };
    const { url } = await proxyTo((await answering()).url, allowed);
    expect((await call(url, STREAM, { headers })).status).toBe(status);
  });

  it('has a warning for every address but loopback', () => {
    expect(['127.0.0.1', '::1', 'localhost'].filter(exposure)).toEqual([]);
    for (const host of ['0.0.0.0', '::', '', '192.0.2.1']) expect(exposure(host)).toContain('any machine');
  });

  it('takes no orders from a page, even one of its own origin', async () => {
    const { url } = await proxyTo((await answering()).url);
    expect((await call(url, {}, { path: '/__tokenscope/stop', headers: { origin: url } })).status).toBe(403);
  });
});

describe('control', () => {
  it('reports its state and its turns, and marks open turns when stopped', async () => {
    const server = await stalling();
    const { url, port, out, turns, proxy } = await proxyTo(server.url);
    const heard: string[] = [];
    watchProxy(
      port,
      (event) => event.type !== 'gauge' && heard.push(event.type),
      () => heard.push('closed'),
    );
    expect(await proxyStatus(port)).toMatchObject({ upstream: server.url, out, port, activeTurns: 0 });
    const reply = readAll(await open(url, STREAM));
    expect((await proxyStatus(port))?.activeTurns).toBe(1);
    await stopProxy(port);
    expect((await turns(1))[0]!.at(-1).reason).toBe('stopped');
    expect((await reply).complete).toBe(false);
    await proxy.stopped;
    await expect.poll(() => heard).toEqual(['request', 'turn-started', 'turn-ended', 'closed']);
    expect(await proxyStatus(port)).toBeNull();
  });

  it('does not take another server for a proxy', async () => {
    const server = await fakeServer('b9222', (response) => response.end('{"pid":1}'));
    expect(await proxyStatus(Number(new URL(server.url).port))).toBeNull();
  });

  it('adds and records nothing while paused', async () => {
    const server = await answering();
    const { url, port, out } = await proxyTo(server.url);
    await pauseProxy(port, true);
    expect((await call(url, STREAM)).text).toBe(EVENT);
    expect(server.seen.map(({ body }) => body.toString())).toEqual([JSON.stringify(STREAM)]);
    expect(readdirSync(out)).toEqual([]);
  });

  it('ends when idle, but not while it is watched', async () => {
    const { url } = await answering();
    const watched = await proxyTo(url, { idleExitMs: 1000 });
    const unwatch = watchProxy(
      watched.port,
      () => {},
      () => {},
    );
    await (
      await proxyTo(url, { idleExitMs: 1500 })
    ).proxy.stopped;
    expect(await proxyStatus(watched.port)).not.toBeNull();
    unwatch();
    await watched.proxy.stopped;
  });
});
