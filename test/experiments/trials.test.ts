import { expect, test } from 'vitest';
import { judge } from '../../src/experiments/trials/judge';
import { TrialRunner } from '../../src/experiments/trials/runner';
import { interval, isBetter } from '../../src/experiments/trials/statistics';
import { startLlamaServer } from '../support/llama-server';
import { describeWith } from '../support/programs';
import { scriptedRequest } from '../support/scripted-model';

test('intervals and winners are those of the textbook', () => {
  expect(interval({ faults: 4, trials: 60 }).map((end) => end.toFixed(3))).toEqual(['0.026', '0.159']);
  expect(isBetter({ faults: 1, trials: 60 }, { faults: 4, trials: 60 })).toBe(false);
  expect(isBetter({ faults: 0, trials: 20 }, { faults: 6, trials: 20 })).toBe(true);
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
    const first = await old.run(request, { detailed: true });
    expect(first.prompt).toContain('Throw away');
    const [finding] = first.findings;
    const trials = [
      await old.run(request, { set: { stream: false } }),
      await recent.run(request),
      await old.run(request, { set: { max_tokens: 3 } }),
    ];
    expect(trials.map((trial) => judge(finding, trial))).toEqual(['faulty', 'right', 'other']);
  });

  test('waits while the agent is busy', async () => {
    const answers = [true, true, false];
    const runner = await runnerOn(9222, { agentIsBusy: async () => answers.shift() ?? false });
    expect((await runner.run(request)).outcome).toBe('called');
    expect(answers).toEqual([]);
  });
});
