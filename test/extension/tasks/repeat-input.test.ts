import { expect, it } from 'vitest';
import { costOf, readSetting, readTimes } from '../../../src/extension/tasks/repeat-input';

it('reads a setting in each spelling, and nothing else', () => {
  for (const text of ['top_k=1', ' top_k: 1', '"top_k":1', '{"top_k": 1}'])
    expect(readSetting(text)).toEqual({ top_k: 1 });
  expect(readSetting('stop=["a=b"]')).toEqual({ stop: ['a=b'] });
  for (const text of ['', 'top_k', 'top_k=', 'tool_choice=required', '{}', '[1]', '=1'])
    expect(readSetting(text)).toBeUndefined();
});

it('takes only a whole number of times', () => {
  expect([' 20 ', '1', '1000'].map(readTimes)).toEqual([20, 1, 1000]);
  for (const text of ['', '0', '-1', '1.5', '1e2', '1001']) expect(readTimes(text)).toBeUndefined();
});

it('states only the cost that it knows', () => {
  expect(costOf(40, { tokenCount: 30, tokensPerSecond: 5 })).toBe(
    "40 requests, about 1,200 tokens: 4 minutes at this turn's speed. No tool is run.",
  );
  expect(costOf(1, { tokenCount: 0, tokensPerSecond: null })).toBe('1 request. No tool is run.');
});
