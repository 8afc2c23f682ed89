import { beforeAll, expect, it, onTestFinished } from 'vitest';
import { analyseRecords } from '../../src/analysis/analyse';
import { decideTurn, proxyStatus, setProxyGuard, watchProxy } from '../../src/proxy/control/client';
import { summarise } from '../../src/turn/summary';
import { proxyTo, readRecords } from '../proxy/harness';
import { startLlamaServer } from '../support/llama-server';
import { describeWith } from '../support/programs';
import { chain, loadScript } from '../support/scripted-model';
import { ask, commandsOf } from './clients';
import { callText, speaker } from './speaker';

async function stopped(upstream, said?) {
  const proxy = await proxyTo(upstream);
  let isWatching = false;
  onTestFinished(
    watchProxy(
      proxy.port,
      () => (isWatching = true),
      () => undefined,
    ),
  );
  await expect.poll(async () => (await setProxyGuard(proxy.port, { mode: 'ask' }), isWatching)).toBe(true);
  const got = ask(proxy.url, ['chat', true], said);
  await expect.poll(async () => (await proxyStatus(proxy.port)).breakpoints).toHaveLength(1);
  const [file] = (await proxyStatus(proxy.port)).breakpoints;
  const read = () => analyseRecords(readRecords(file));
  await expect.poll(() => read().guard?.breakpoint).toBeTruthy();
  const ended = async () => [commandsOf(await got), (await proxy.turns(1), read().guard)] as const;
  return { proxy, got, read, ended, decide: (decision) => decideTurn(proxy.port, file, decision) };
}

describeWith(['llama-7423'], 'in ask mode', () => {
  let upstream;
  beforeAll(async () => {
    const script = loadScript('prefers-compact');
    Object.assign(script.next, { '":': { '"': 0.96, ' ".': 0.03, '"l': 0.01 } }, chain('"l', 's', '"}'));
    upstream = (await startLlamaServer({ build: 7423, script })).url;
  });

  it('a faulty call stops, with its finding and the mend on show', async () => {
    const { read, decide, ended } = await stopped(upstream);
    expect(read().findings[0]).toMatchObject({ rule: 'anomalous-prefix', token: 20 });
    expect(read().guard.breakpoint.offer.calls[0].arguments).toBe('{"command":"git checkout -f"}');
    expect([summarise(read()).live, read().cannotAsk]).toEqual([true, 'The turn is still running.']);
    await expect(decide({ action: 'edit', call: 0, arguments: '{"command":' })).rejects.toThrow(
      'JSON object',
    );
    await decide({ action: 'mend' });
    await ended();
    await expect(decide({ action: 'release' })).rejects.toThrow('no longer waits');
  });

  it.each([
    [{ action: 'release' }, ['.git checkout -f'], 'unmended', undefined],
    [{ action: 'mend' }, ['git checkout -f'], 'mended', 'go-on'],
    [{ action: 'candidate', token: 20, rank: 2 }, ['ls'], 'mended', 'go-on'],
    [{ action: 'edit', call: 0, arguments: '{"command":".git status"}' }, ['.git status'], 'mended', 'edit'],
    [{ action: 'refuse' }, [], 'mended', 'refuse'],
  ])('%j', async (decision, commands, outcome, how) => {
    const { decide, ended } = await stopped(upstream);
    await decide(decision);
    expect(await ended()).toMatchObject([commands, { outcome, how, asked: true, breakpoint: null }]);
  });

  it('acts as mend once the mode is switched, and with no window', async () => {
    const { proxy, ended } = await stopped(upstream);
    await setProxyGuard(proxy.port, { mode: 'mend' });
    expect(await ended()).toMatchObject([['git checkout -f'], { asked: false }]);
    const alone = await proxyTo(upstream, { guard: { mode: 'ask' } });
    expect(commandsOf(await ask(alone.url, ['chat', true]))).toEqual(['git checkout -f']);
    expect(await proxyStatus(alone.port)).toMatchObject({ guard: 'ask', mends: 1 });
  });

  it('delivers nothing when the proxy stops', async () => {
    const { proxy, got, read } = await stopped(upstream);
    const failure = expect(got).rejects.toThrow();
    await proxy.proxy.stop();
    await failure;
    expect(read().guard).toMatchObject({ outcome: 'unmended', delivered: { calls: [] } });
  });
});

describeWith(['llama-9222'], 'with calls that come as text', () => {
  let upstream;
  beforeAll(async () => {
    const script = speaker({
      two: [`${callText('ls', 'list')}\n${callText('pwd', 'where')}`],
      sound: [callText('rm -r build')],
      'two again': [`${callText('ls -l')}\n${callText('pwd -P')}`],
    });
    upstream = (await startLlamaServer({ build: 9222, script })).url;
  });

  it('refuses a call that is sound but for that', async () => {
    const { decide, ended } = await stopped(upstream, 'sound');
    await decide({ action: 'refuse' });
    expect(await ended()).toMatchObject([[], { how: 'refuse' }]);
  });

  it.each([
    ['mend', ['ls -a', 'pwd -P'], 'mended'],
    ['release', ['ls -a', 'pwd'], 'unmended'],
  ])('%s keeps the edit of one of two faulty calls', async (action, commands, outcome) => {
    const { proxy, decide, ended, read } = await stopped(upstream, 'two');
    await decide({ action: 'edit', call: 0, arguments: '{"command":"ls -a"}' });
    await expect.poll(() => read().guard.breakpoint?.offer.calls[0].arguments).toContain('ls -a');
    await expect.poll(async () => (await proxyStatus(proxy.port)).breakpoints).toHaveLength(1);
    await decide({ action });
    expect(await ended()).toMatchObject([commands, { outcome }]);
  });
});
