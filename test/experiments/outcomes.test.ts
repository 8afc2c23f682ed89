/** A trial that teaches nothing is counted neither as a fault nor as a sound reply, by any experiment. */
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { doctor, prove, repeat, shrink } from '../../src/app';
import { runCli } from '../support/cli';
import { scratchDir } from '../support/files';
import { readTurn } from '../support/turns';
import { randomFrom } from './long-requests';
import { FAULTY, plainServer, RIGHT, savedTurn } from './plain-server';

const error = (status, message) => [status, JSON.stringify({ error: { message } })];
const proveOn = async (answer, file = savedTurn(), more = {}) =>
  prove(file, { upstream: await plainServer(answer), ...more });

test.each([
  [error(500, 'Out of memory'), 'HTTP 500: `Out of memory`'],
  [error(400, 'No such model'), 'HTTP 400: `No such model`'],
  [error(429, 'Slow down'), 'HTTP 429: `Slow down`'],
  [[200, '<html>Sign in</html>'], 'Sign in'],
  [[200, ''], 'no reply of a model'],
])(
  'where every request gets %j, each experiment gives the words and saves nothing',
  async (answer, words) => {
    const upstream = await plainServer(() => answer);
    const sound = await plainServer(() => RIGHT);
    const [file, out] = [savedTurn(), join(scratchDir(), 'out')];
    await Promise.all(
      [
        prove(file, { upstream }),
        shrink(file, { upstream, out }),
        repeat(file, { upstream: [sound, upstream], times: 20 }),
        doctor({ upstream }),
      ].map((work) => expect(work).rejects.toThrow(words)),
    );
    expect([readTurn(file).experiments, existsSync(out)]).toEqual([[], false]);
  },
);

test.each([['prove'], ['report', '--out', 'report.zip']])(
  '%s exits 2 on a server that fails',
  async (command, ...flags) => {
    const upstream = await plainServer(() => error(500, 'Out of memory'));
    const result = await runCli([command, savedTurn(), '--upstream', upstream, ...flags], {
      cwd: scratchDir(),
    });
    expect(result).toMatchObject({ code: 2, stderr: expect.stringContaining('Out of memory') });
  },
);

test('a doctor that sees no call could not check', async () => {
  const upstream = await plainServer(() => ({ content: 'I would rather talk.' }));
  const { code, stdout } = await runCli(['doctor', '--upstream', upstream]);
  expect([code, stdout]).toEqual([2, expect.stringContaining('Could not check')]);
});

test('an attempt that fails now and then is made again, and not counted', async () => {
  const upstream = await plainServer((_, count) => (count % 3 === 0 ? error(500, 'Busy') : RIGHT));
  expect(await repeat(savedTurn(), { upstream, times: 6 })).toMatchObject({
    arms: [{ faults: 0, trials: 6 }],
    summary: expect.stringMatching(/Not counted: 2 attempts.*Busy/),
  });
});

test.each([
  ['model does not support tools', 2],
  ['Try again', 5],
])('a request that is refused with “%s” takes %i requests, the plain one included', async (words, wanted) => {
  let asked = 0;
  const upstream = await plainServer(({ tools }) => (asked++, tools ? error(400, words) : RIGHT));
  await expect(repeat(savedTurn(), { upstream, times: 2 })).rejects.toThrow(words);
  expect(asked).toBe(wanted);
});

test('a side does not win by losing its faulty replies', async () => {
  const honest = await plainServer((_, count) => (count % 2 ? FAULTY : RIGHT));
  const lossy = await plainServer((_, count) => (count % 2 ? error(500, 'Crash') : RIGHT));
  expect(await repeat(savedTurn(), { upstream: [honest, lossy], times: 12 })).toMatchObject({ better: null });
});

test("an error about the model's own text is a faulty reply", async () => {
  const upstream = await plainServer(() => error(500, 'Failed to parse input at pos 3: <tool_call>{'));
  expect((await repeat(savedTurn(), { upstream, times: 2 })).arms).toMatchObject([{ faults: 2, trials: 2 }]);
});

test('a refusal is the fault where the turn had that very refusal', async () => {
  const refused = () =>
    savedTurn([
      { type: 'response', status: 500 },
      { type: 'frame', json: { error: { message: 'Stream 7 broke' } } },
    ]);
  const answer = ({ stream }, count) => (stream ? error(500, `Stream ${count} broke`) : RIGHT);
  expect(await proveOn(answer, refused())).toMatchObject({
    remedies: [{ summary: expect.stringMatching(/^Not streamed/) }],
  });
  await expect(proveOn(() => error(500, 'Out of memory'), refused())).rejects.toThrow('Out of memory');
});

test('a change that the server refuses is not tried, and the others still are', async () => {
  const { cause, runs, remedies } = await proveOn((body) =>
    'repeat_penalty' in body ? error(400, 'Unknown field') : body.presence_penalty === 0 ? RIGHT : FAULTY,
  );
  expect([cause, remedies[0].set]).toEqual(['sampler', { presence_penalty: 0 }]);
  expect(runs.map(({ label }) => label).join()).not.toContain('repeat_penalty');
});

test('a proof whose server fails half-way is saved, and goes on later', async () => {
  const file = savedTurn();
  const cured = ({ stream }) => (stream ? FAULTY : RIGHT);
  const failing = (body, count) => (count > 30 ? error(500, 'Out of memory') : cured(body));
  await expect(proveOn(failing, file)).rejects.toThrow('Out of memory');
  expect(readTurn(file).findings[0].proven).toBe(false);
  let asked = 0;
  expect(await proveOn((body) => (asked++, cured(body)), file)).toMatchObject({ cause: 'parser' });
  expect(asked).toBeLessThan(20);
});

test('trials of two servers are not pooled', async () => {
  const upstream = await plainServer((_, count) =>
    count > 3 ? { command: RIGHT, model: 'new' } : { command: FAULTY, model: 'old' },
  );
  expect(await repeat(savedTurn(), { upstream, times: 10 })).toMatchObject({
    arms: [{ faults: 3, trials: 3 }],
    stopped: expect.stringMatching(/changed in the middle.*new.*old/),
  });
});

test.each([
  ['only in a stream', 'parser', ({ stream }) => (stream ? FAULTY : RIGHT)],
  [
    'under a penalty that it does not show',
    'sampler',
    (body) => (body.repeat_penalty === 1 ? RIGHT : FAULTY),
  ],
  ['whatever is changed', 'unknown', () => FAULTY],
  ['never again', 'unknown', () => RIGHT],
  [
    'unless either of two layers is changed',
    'unknown',
    (body) => (body.stream && !body.repeat_penalty ? FAULTY : RIGHT),
  ],
])('on a plain server, a fault that comes %s has the cause %s', async (_, cause, answer) => {
  expect((await proveOn(answer)).cause).toBe(cause);
});

test('on a slow server at temperature 0, a fault that comes half the time is blamed on no layer', async () => {
  let now = performance.now();
  const clock = vi.spyOn(performance, 'now').mockImplementation(() => now);
  onTestFinished(() => clock.mockRestore());
  const random = randomFrom(1);
  const upstream = await plainServer(() => ((now += 6000), random() < 0.5 ? FAULTY : RIGHT));
  const causes = new Set();
  for (let proof = 0; proof < 32; proof++) causes.add((await prove(savedTurn(), { upstream })).cause);
  expect([...causes]).toEqual(['unknown']);
});

test('a server that hangs is named after a wait that fits its speed', async () => {
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  onTestFinished(() => void vi.useRealTimers());
  const said = [];
  const hang = () => void setImmediate(() => vi.advanceTimersByTime(30_000));
  await expect(proveOn(hang, savedTurn(), { onProgress: (message) => said.push(message) })).rejects.toThrow(
    'has sent nothing for 30 seconds',
  );
  expect(said.at(-1)).toBe('The server has sent nothing for 10 seconds. Still waiting.');
});
