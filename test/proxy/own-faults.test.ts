/** What befalls the proxy itself, as a process of its own. */
import { execFileSync, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, rmSync, statSync } from 'node:fs';
import type { ServerResponse } from 'node:http';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect, it, onTestFinished, vi } from 'vitest';
import { proxyStatus } from '../../src/proxy/control/client';
import { SourceFile } from '../../src/storage/reading/source-file';
import { runCli, startProxy } from '../support/cli';
import { call, contentEvent, fakeServer, ofType, open, readAll, readRecords, SSE } from './harness';

const STREAM = { stream: true };
const HAS_PRLIMIT = spawnSync('prlimit', ['--version']).status === 0;

it('keeps a silent turn live, and lets it end soon after SIGKILL with all that came', async () => {
  const server = await fakeServer('b9222', (response) =>
    response.writeHead(200, SSE).write(contentEvent('kept')),
  );
  const proxy = await startProxy({ upstream: server.url });
  const reply = readAll(await open(proxy.url, STREAM));
  const [file = ''] = proxy.turnFiles();
  await expect.poll(() => readFileSync(file, 'utf8')).toContain('"kept"');
  const silentSince = Date.now();
  await expect.poll(() => statSync(file).mtimeMs).toBeGreaterThan(silentSince + 1500);
  const followed = new SourceFile(file, {});
  expect(followed.reader.hasEnded(0)).toBe(false);

  process.kill(proxy.pid, 'SIGKILL');
  expect((await reply).complete).toBe(false);
  expect((await runCli(['check', file])).stdout).toContain('kept');
  const clock = vi.spyOn(Date, 'now').mockReturnValue(Date.now() + 31_000);
  onTestFinished(() => clock.mockRestore());
  followed.poll();
  expect(followed.reader.hasEnded(0)).toBe(true);
});

it.skipIf(!HAS_PRLIMIT)('serves the agent while writes fail, says so, and records again', async () => {
  const text = contentEvent('a'.repeat(1000)).repeat(300);
  const server = await fakeServer('b9222', (response) => response.writeHead(200, SSE).end(text));
  const proxy = await startProxy({ upstream: server.url });
  // A limit on the size of its files fails a write as a full disk does, and needs no privilege.
  for (const [turn, room] of [100_000, 0, 'unlimited'].entries()) {
    execFileSync('prlimit', ['--pid', `${proxy.pid}`, `--fsize=${room}:`]);
    expect((await call(proxy.url, STREAM)).text).toBe(text);
    await expect.poll(async () => (await proxyStatus(proxy.port))?.activeTurns).toBe(0);
    await expect
      .poll(() => proxy.stderr().match(/could not be recorded/g))
      .toHaveLength(Math.min(turn + 1, 2));
  }
  expect((await proxyStatus(proxy.port))?.problem).toBeNull();
  await expect
    .poll(() => proxy.turnFiles().map((file) => readRecords(file).at(-1).type))
    .toEqual(['frame', 'end']);
  expect((await runCli(['check', proxy.dir])).code).not.toBe(2);
});

it('says when its folder is removed mid-turn, and makes it again', async () => {
  const replies: ServerResponse[] = [];
  const server = await fakeServer('b9222', (response) => {
    response.writeHead(200, SSE).write(contentEvent('a'));
    if (replies.push(response) > 1) response.end();
  });
  const proxy = await startProxy({ upstream: server.url });
  const reply = readAll(await open(proxy.url, STREAM));
  rmSync(proxy.dir, { recursive: true });
  replies[0]!.end(contentEvent('b'));
  expect((await reply).text).toBe(contentEvent('a') + contentEvent('b'));
  await expect.poll(proxy.stderr).toContain('was removed while');
  await call(proxy.url, STREAM);
  expect(await proxy.waitForTurns(1)).toHaveLength(1);
  expect(statSync(proxy.dir).mode & 0o777).toBe(0o700);
});

it('loses and mixes nothing of 32 streams at once', async () => {
  const words = (user: number) => Array.from({ length: 200 }, (_, index) => `é${user}.${index}`);
  const stream = (user: number) => Buffer.from(words(user).map(contentEvent).join(''));
  let arrived = 0;
  const allArrived = new EventTarget();
  const go = once(allArrived, 'go');
  const server = await fakeServer('b9222', async (response, { body }) => {
    if (++arrived === 32) allArrived.dispatchEvent(new Event('go'));
    await go;
    const bytes = stream(JSON.parse(body.toString()).user);
    response.writeHead(200, SSE);
    for (let at = 0; at < bytes.length; at += 101)
      await nextTurn(response.write(bytes.subarray(at, at + 101)));
    response.end();
  });
  const proxy = await startProxy({ upstream: server.url });
  const users = Array.from({ length: 32 }, (_, user) => user);
  const replies = await Promise.all(users.map((user) => call(proxy.url, { ...STREAM, user })));
  expect(replies.map(({ text }) => text)).toEqual(users.map((user) => stream(user).toString('latin1')));
  const recorded = (await proxy.waitForTurns(32))
    .map(readRecords)
    .map((records) => [
      JSON.parse(ofType(records, 'request').body).user,
      records.filter(({ type }) => type === 'frame').map(({ json }) => json.choices[0].delta.content),
    ]);
  expect(recorded.sort(([a], [b]) => a - b)).toEqual(users.map((user) => [user, words(user)]));
});

it('is paused and resumed from the command line', async () => {
  const server = await fakeServer('b9222', (response) => response.writeHead(200, SSE).end(contentEvent('a')));
  const proxy = await startProxy({ upstream: server.url });
  for (const [turns, verb] of ['pause', 'resume'].entries()) {
    expect((await runCli([verb, '--port', `${proxy.port}`])).code).toBe(0);
    expect((await call(proxy.url, STREAM)).text).toBe(contentEvent('a'));
    expect(proxy.turnFiles()).toHaveLength(turns);
  }
  const refused = await runCli(['pause', '--port', new URL(server.url).port]);
  expect(refused).toMatchObject({ code: 2, stderr: expect.stringContaining('No Tokenscope proxy') });
});
