import { expect, test } from 'vitest';
import { distortingSettings, samplerOdds } from '../../src/turn/sampler';

test('temperature also applies to the tokens that are not listed', () => {
  expect(samplerOdds([0.5, 0.1], { temperature: 0.1 })?.[0]).toBeCloseTo(1, 5);
  expect(samplerOdds([0.5, 0.1], { temperature: 1 })?.[0]).toBeCloseTo(0.5);
  // Four more tokens at 0.1 hold the rest.
  expect(samplerOdds([0.5, 0.1], { temperature: 2 })?.[0]).toBeCloseTo(
    0.5 ** 0.5 / (0.5 ** 0.5 + 5 * 0.1 ** 0.5),
  );
});

test.each([
  { top_n_sigma: 1 },
  { xtc_probability: 0.5 },
  { typical_p: 0.9 },
  { mirostat: 2 },
  { dynatemp_range: 1 },
])('the odds under %o are not known', (sampler) =>
  expect(samplerOdds([0.6, 0.4], { temperature: 1, ...sampler })).toBeNull(),
);

test.each([-1, 0])('top_n_sigma is off at %i', (top_n_sigma) => {
  expect(distortingSettings({ top_n_sigma })).toEqual([]);
  expect(samplerOdds([0.6, 0.4], { temperature: 1, top_n_sigma })).toEqual([0.6, 0.4]);
});
