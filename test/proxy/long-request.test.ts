import type { ServerResponse } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, it, onTestFinished, vi } from 'vitest';
import { call, contentEvent, fakeServer, open, proxyTo, readAll, SSE } from './harness';

it.each([
  ['the agent pauses', true, 200],
  ['the reply has run for two seconds', false, 2000],
])('has a long request templated again only once %s', async (_, ends, ms) => {
  let held: ServerResponse | undefined;
  const server = await fakeServer('b9222', (response, { url }) => {
    if (url === '/health') response.end();
    else (held = response).writeHead(200, SSE).write(contentEvent('a'));
  });
  const count = (path: string) => server.seen.filter(({ url }) => url === path).length;
  const { url } = await proxyTo(server.url);
  const roundTrips = async () => {
    for (let trip = 0; trip < 10; trip++) await call(url, undefined, { method: 'GET', path: '/health' });
  };
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  onTestFinished(() => void vi.useRealTimers());

  const reply = readAll(
    await open(url, { stream: true, messages: [{ role: 'user', content: 'x'.repeat(40_000) }] }),
  );
  while (count('/slots') === 0) await sleep(5);
  if (ends) {
    held?.end();
    await reply;
  }
  await roundTrips();
  expect(count('/apply-template')).toBe(0);
  vi.advanceTimersByTime(ms);
  await roundTrips();
  expect(count('/apply-template')).toBe(1);
});
