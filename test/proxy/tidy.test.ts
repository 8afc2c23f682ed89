import { readdirSync, utimesSync } from 'node:fs';
import { basename } from 'node:path';
import { expect, it } from 'vitest';
import { runCli, startCli, startProxy } from '../support/cli';
import { call, contentEvent, fakeServer, proxyTo, SSE } from './harness';

const STREAM = { stream: true };
/** Each turn takes a little over 1 MB. */
const talkative = () =>
  fakeServer('b9222', (response) =>
    response.writeHead(200, SSE).end(contentEvent('a'.repeat(1000)).repeat(1000)),
  );

it('compresses turns that ended over five minutes ago, unless told not to', async () => {
  const server = await talkative();
  const recorder = await startProxy({ upstream: server.url });
  for (let turn = 0; turn < 2; turn++) await call(recorder.url, STREAM);
  const [old = '', recent = ''] = await recorder.waitForTurns(2);
  await recorder.stop();
  const ago = (minutes: number) => Date.now() / 1000 - minutes * 60;
  utimesSync(old, ago(6), ago(6));
  utimesSync(recent, ago(2), ago(2));

  const args = ['proxy', '--upstream', server.url, '--port', '0', '--out', recorder.dir];
  await runCli([...args, '--no-compress', '--budget', '1GB', '--idle-exit', '0.02']);
  expect(recorder.turnFiles()).toEqual([old, recent]);
  const proxy = await startCli(args);
  await expect
    .poll(() => readdirSync(recorder.dir).sort())
    .toEqual([`${basename(old)}.gz`, basename(recent)]);
  await proxy.stop();
  expect((await runCli(['check', `${old}.gz`])).stdout).toContain('aaaa');
  expect((await runCli(['keep', old])).stdout).toBe('Keeping 1 turn.\n');
});

it('removes the oldest turns past the budget, but not one that is kept', async () => {
  const proxy = await startProxy({ upstream: (await talkative()).url, args: ['--budget', '2.5MB'] });
  const ask = async () => {
    await call(proxy.url, STREAM);
    return proxy.turnFiles().at(-1)!;
  };
  const kept = await ask();
  expect((await runCli(['keep', proxy.dir])).code).toBe(0);
  await ask();
  const third = await ask();
  await expect.poll(proxy.turnFiles).toEqual([kept, third]);
  await runCli(['keep', kept, '--undo']);
  const fourth = await ask();
  await expect.poll(proxy.turnFiles).toEqual([third, fourth]);
});

it('leaves a turn that waits for its recovery', async () => {
  let recover = () => {};
  const recovered = new Promise<string>((resolve) => (recover = () => resolve('')));
  const complete = { recover: () => recovered, onDone: () => {}, quietMs: 0 };
  const tidy = { compress: false, budgetBytes: 1 };
  const { url, out, files } = await proxyTo((await talkative()).url, { complete, tidy });
  const ask = async (body: object, count: number) => {
    await call(url, body);
    await expect.poll(() => files('turn-ended')).toHaveLength(count);
    return basename(files('turn-ended').at(-1)!);
  };
  try {
    const waiting = await ask(STREAM, 1);
    // A turn with several choices is never recovered.
    await ask({ ...STREAM, n: 2 }, 2);
    const newest = await ask(STREAM, 3);
    await expect.poll(() => readdirSync(out).sort()).toEqual([waiting, newest]);
  } finally {
    recover();
  }
});

it('refuses a size with no unit, and keeping what is no turn', async () => {
  const sized = await runCli(['proxy', '--budget', '500']);
  expect(sized).toMatchObject({ code: 2, stderr: expect.stringContaining('such as 500MB') });
  expect(await runCli(['keep', __filename])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('no turn'),
  });
});
