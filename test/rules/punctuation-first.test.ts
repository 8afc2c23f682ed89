import { expect, test } from 'vitest';
import { FIRST_BATCH, measure, SECOND_BATCH } from './punctuation-first';

test('at most 1% of correct values that start with punctuation are flagged', () => {
  const { count, flagged } = measure([...FIRST_BATCH, ...SECOND_BATCH]);
  expect(count).toBeGreaterThanOrEqual(200);
  expect(flagged.length, flagged.join('\n')).toBeLessThanOrEqual(count / 100);
});
