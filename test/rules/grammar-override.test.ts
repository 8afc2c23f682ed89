import { expect, test } from 'vitest';
import { requestRecord } from '../support/turns';
import { findingsOf, grammarOf, turnOf } from './grammar-turns';

const DIGITS = 'root ::= [0-9]+ "."';
const overrides = (steps, ...records) => findingsOf(turnOf(steps, ...records), 'grammar-override');
const FORCED = ['7', { seven: 0.9, '7': 0.1 }];

test('names the masked favourite and the rule', () => {
  const found = overrides(['4', FORCED], grammarOf(DIGITS));
  expect(found).toMatchObject([
    {
      severity: 'note',
      cause: 'grammar',
      token: 1,
      message: "The grammar masked the model's choice `seven` (90%)",
    },
  ]);
  expect(found[0].evidence.join()).toContain(DIGITS);
});

test('needs most of the probability to be masked, in one candidate or several', () => {
  expect(overrides([['7', { a: 0.4, '7': 0.35, '8': 0.25 }]], grammarOf(DIGITS))).toEqual([]);
  expect(overrides([['7', { a: 0.4, b: 0.35, '7': 0.25 }]], grammarOf(DIGITS))).toMatchObject([
    { message: "The grammar masked the model's choice `a` (40%) · 75% masked in all" },
  ]);
});

test('judges no candidate by a state that withheld whitespace may have changed', () => {
  const steps = ['a', null, ['b', { ' b': 0.9, b: 0.1 }]];
  const { candidates } = turnOf(steps, grammarOf('root ::= "a" " "? "b"')).tokens.detail(2);
  expect(candidates.map(({ masked }) => masked)).toEqual([null, false]);
});

test('warns when the turn was not allowed to end', () => {
  expect(overrides(['4', ['.', { '<|im_end|>': 0.95, '.': 0.05 }]], grammarOf(DIGITS))).toMatchObject([
    { severity: 'warning', message: expect.stringContaining('not allowed to end') },
  ]);
});

test('warns when the forced token is part of an argument', () => {
  const steps = ['<tool_call>', '\n{"name": "run", "arguments": {"n": ', FORCED, '}}\n', '</tool_call>'];
  expect(overrides(steps, grammarOf('root ::= [^0-9s]* "s" [^0-9s]* [0-9] .*'))).toMatchObject([
    { severity: 'warning', argument: 'n', call: 0 },
  ]);
});

test("is silent on the sampler's own pick, while the grammar waits, and from a violation on", () => {
  expect(overrides([['7', { '8': 0.9, '7': 0.1 }]], grammarOf(DIGITS))).toEqual([]);
  const lazy = { lazy: true, triggers: [{ kind: 'word', value: '#' }] };
  expect(overrides([FORCED], grammarOf(DIGITS, 'verbose', lazy))).toEqual([]);
  expect(overrides([['a', { b: 0.9, a: 0.1 }], FORCED], grammarOf(DIGITS))).toEqual([]);
});

test.each([
  ['attached', 'the attached grammar'],
  ['earlier-turn', 'an earlier turn'],
])('says when the grammar is %s', (source, words) => {
  expect(overrides([FORCED], grammarOf(DIGITS, source))[0].evidence.at(-1)).toContain(words);
});

test("only suspects a hidden grammar, and only beyond the sampler's reach", () => {
  const steps = ['<tool_call>', '\n{"name": "run", "arguments": {"n": ', FORCED, '}}\n', '</tool_call>'];
  const at = (temperature) => overrides(steps, requestRecord({ temperature, tools: [{}] }));
  expect(at(0)).toMatchObject([
    { cause: 'unknown', message: expect.stringContaining('probably by the grammar') },
  ]);
  expect(at(1)).toEqual([]);
});
