import { copyFileSync, existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it, vi } from 'vitest';
import { DEMO, ROOT } from '../../scripts/paths';
import * as library from '../../src/app';
import { runCli } from '../support/cli';
import { fixture, freePort, scratchDir } from '../support/files';
import { startLlamaServer } from '../support/llama-server';
import { describeWith } from '../support/programs';
import { scriptedRequest } from '../support/scripted-model';

const { check, compare, doctor, Failure, prove, recover, repeat, report, shrink, startProxy } = library;
const RELEASED = fixture('released', 'stored');

const printed = async (...args) => JSON.parse((await runCli([...args, '--json'])).stdout);

it('exports what its types declare', () => {
  const declared = readFileSync(join(ROOT, 'src/app/api.ts'), 'utf8').matchAll(/^export declare \w+ (\w+)/gm);
  expect(Object.keys(library).sort()).toEqual([...declared].map(([, name]) => name).sort());
});

describe('check', () => {
  it.each([
    [DEMO, {}, []],
    [DEMO, { tokens: true, disable: ['anomalous-prefix'] }, ['--tokens', '--disable', 'anomalous-prefix']],
    [join(RELEASED, 'capture'), { tokens: true }, ['--tokens']],
    [join(RELEASED, 'v2-compacted'), {}, []],
  ])('gives what the command prints for %s with %j', async (path, options, flags) => {
    expect(await check(path, options)).toStrictEqual(await printed('check', path, ...flags));
  });

  it('rejects a capture with a turn that cannot be read, unless it is told to go on', async () => {
    const folder = scratchDir();
    copyFileSync(DEMO, join(folder, 'a.tokens.jsonl'));
    writeFileSync(
      join(folder, 'b.tokens.jsonl.gz'),
      Buffer.from([0x1f, 0x8b, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11]),
    );
    await expect(check(folder)).rejects.toThrow('b.tokens.jsonl.gz');
    const onUnreadable = vi.fn();
    expect(await check(folder, { onUnreadable })).toStrictEqual(await printed('check', folder));
    expect(onUnreadable.mock.calls).toEqual([[expect.stringContaining('b.tokens.jsonl.gz')]]);
  });

  it('takes - for the name of a file, and can be cancelled', async () => {
    await expect(check('-')).rejects.toThrow('no such file');
    await expect(check(DEMO, { signal: AbortSignal.abort() })).rejects.toMatchObject({ name: 'AbortError' });
  });
});

it('compare gives what diff prints', async () => {
  const capture = join(RELEASED, 'capture');
  expect(await compare(DEMO, capture, { turnB: 2 })).toStrictEqual(
    await printed('diff', DEMO, capture, '--turn-b', '2'),
  );
});

it.each([
  [() => check(undefined), 'The path must be'],
  [() => check(DEMO, { token: true }), 'There is no option "token"'],
  [() => check(DEMO, { disable: 'anomalous-prefix' }), '"disable" must be a list'],
  [() => check(DEMO, { disable: ['prefix'] }), '"disable.0" must be one of'],
  [() => check(DEMO, { dialect: 'klingon' }), '"dialect" must be one of'],
  [() => startProxy('http://127.0.0.1:1'), 'Give an object with options'],
  [() => startProxy({ upstream: undefined }), '"upstream" must be a text'],
  [() => startProxy({ upstream: 'ftp://127.0.0.1:1' }), 'must start with http'],
  [() => prove(DEMO, { upstream: '127.0.0.1:1', turn: 0 }), '"turn" must be a whole number from 1'],
  [() => repeat(DEMO, { upstream: '127.0.0.1:1' }), '"times" must be a whole number'],
  [() => report(DEMO, { out: DEMO }), 'names the input'],
])('refuses bad input: case %#', async (call, words) => {
  const failure = await call().catch((error) => error);
  expect(failure).toBeInstanceOf(Failure);
  expect(failure).toMatchObject({ code: 'bad-input', message: expect.stringContaining(words) });
});

it('the proxy command refuses an empty name for its folder', async () => {
  const args = ['proxy', '--upstream', '127.0.0.1:1', '--port', '0', '--out', ''];
  expect(await runCli(args, { cwd: scratchDir() })).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('is empty'),
  });
});

it('says by a code that the server is down', async () => {
  await expect(doctor({ upstream: `127.0.0.1:${await freePort()}` })).rejects.toMatchObject({
    code: 'server-down',
  });
});

describeWith(['llama-7423'], 'with a server', () => {
  it('goes from a recorded fault to its proof, its rate and a small request', async () => {
    const { url: upstream } = await startLlamaServer({ build: 7423, script: 'prefers-compact' });
    const proxy = await startProxy({ upstream, out: scratchDir() });
    const request = scriptedRequest();
    await (
      await fetch(`${proxy.url}/v1/chat/completions`, { method: 'POST', body: JSON.stringify(request) })
    ).text();
    await proxy.stop();
    const file = join(proxy.out, readdirSync(proxy.out)[0]);

    expect(await recover(proxy.out, { upstream })).toEqual([
      { file, summary: expect.stringMatching(/recovered/i) },
    ]);
    const onProgress = vi.fn();
    const proof = await prove(proxy.out, { upstream, turn: 1, onProgress });
    expect(proof).toMatchObject({ cause: 'grammar', finding: { proven: true }, saved: file });
    expect(onProgress).toHaveBeenCalled();
    const repeated = await repeat(file, { upstream, times: 2 });
    expect(repeated).toStrictEqual(await printed('repeat', file, '--upstream', upstream, '--times', '2'));
    expect(repeated.arms).toMatchObject([{ faults: 2, trials: 2 }]);
    const out = join(scratchDir(), 'small.json');
    expect(await shrink(file, { upstream, out })).toMatchObject({ out, end: 'done' });
    expect(existsSync(out)).toBe(true);
    expect(await doctor({ upstream, request })).toMatchObject({ healthy: false });
  });
});
