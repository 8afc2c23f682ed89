import { expect, test } from 'vitest';
import { requestOf } from '../../src/experiments/trials/request';
import { TrialRunner } from '../../src/experiments/trials/runner';
import { waitsFor } from '../../src/experiments/trials/silence';
import { BLAMING_CHANCE, FEWEST_TO_BLAME, interval, isBetter } from '../../src/experiments/trials/statistics';
import { startLlamaServer } from '../support/llama-server';
import { describeWith } from '../support/programs';
import { scriptedRequest } from '../support/scripted-model';

test('intervals and winners are those of the textbook', () => {
  expect(interval({ faults: 4, trials: 60 }).map((end) => end.toFixed(3))).toEqual(['0.026', '0.159']);
  expect(isBetter({ faults: 1, trials: 60 }, { faults: 4, trials: 60 })).toBe(false);
  expect(isBetter({ faults: 0, trials: 20 }, { faults: 6, trials: 20 })).toBe(true);
});

test('the fewest trials that can blame a layer are just enough', () => {
  const blames = (trials) => isBetter({ faults: 0, trials }, { faults: trials, trials }, BLAMING_CHANCE);
  expect([blames(FEWEST_TO_BLAME - 1), blames(FEWEST_TO_BLAME)]).toEqual([false, true]);
});

test('a slow server gets the time that a long prompt takes it', () => {
  const pace = { msPerToken: 250, msPerPromptToken: 20, replyTokens: 100 };
  const [notice, giveUp] = waitsFor({ pace, requestLength: 90_000, streamed: true });
  expect(notice).toBeGreaterThan(30_000 * 20);
  expect(giveUp).toBeGreaterThan(2 * 30_000 * 20);
});

describeWith(['llama-7423', 'llama-9222'], 'a trial', () => {
  const request = { path: '/v1/chat/completions', body: JSON.stringify(scriptedRequest()) };
  const runnerOn = async (build, more = {}) =>
    new TrialRunner({
      upstream: await startLlamaServer({ build, script: 'prefers-compact' }),
      signal: new AbortController().signal,
      ...more,
    });

  test('has the fault, is right, or shows neither', async () => {
    const [old, recent] = [await runnerOn(7423), await runnerOn(9222)];
    const { turn: first } = await old.run(request, { detailed: true });
    expect(first.prompt).toContain('Throw away');
    const [finding] = first.findings;
    const trials = [
      await old.run(request, { finding, set: { stream: false } }),
      await recent.run(requestOf(first), { finding }),
      await old.run(request, { finding, set: { max_tokens: 3 } }),
    ];
    expect(trials).toMatchObject([
      { outcome: 'fault', server: { make: 'llama.cpp', build: first.server.build } },
      { outcome: 'right', elsewhere: expect.stringContaining(first.server.build) },
      { outcome: 'nothing', reason: 'other-fault' },
    ]);
  });

  test('waits while the agent is busy', async () => {
    const answers = [true, true, false];
    const runner = await runnerOn(9222, { agentIsBusy: async () => answers.shift() ?? false });
    expect((await runner.run(request)).outcome).toBe('right');
    expect(answers).toEqual([]);
  });
});
