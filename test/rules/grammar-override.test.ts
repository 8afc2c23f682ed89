import { expect, test } from 'vitest';
import { faultsOf, requestRecord, textOf } from '../support/turns';
import { findingsOf, grammarOf, turnOf } from './grammar-turns';
import { history } from './histories';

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

test('a turn that was not allowed to end is a warning only where a call came of it', () => {
  const blocked = (piece) => [piece, { '<|im_end|>': 0.95, [piece]: 0.05 }];
  expect(overrides(['4', blocked('.')], grammarOf(DIGITS))).toMatchObject([
    { severity: 'note', kind: 'end-blocked', message: expect.stringContaining('not allowed to end') },
  ]);
  const call = [blocked('<tool_call>'), '\n{"name": "run", "arguments": {}}\n', '</tool_call>'];
  expect(overrides(call, grammarOf('root ::= "<tool_call>" .*'))).toMatchObject([
    { severity: 'warning', kind: 'end-blocked' },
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

/** A call under a grammar that allows nothing else. `[emitted, wanted]` is a token in place of a masked favourite. */
function forcedCall(pieces, request = history('Go'), name = 'run') {
  const all = ['<tool_call>', `\n{"name": "${name}", "arguments": {`, ...pieces, '\n', '</tool_call>'];
  const text = all.map((piece) => (typeof piece === 'string' ? piece : piece[0])).join('');
  const steps = all.map((piece) =>
    typeof piece === 'string' ? piece : [piece[0], { [piece[1]]: 0.95, [piece[0]]: 0.05 }],
  );
  return turnOf(steps, requestRecord(request), grammarOf(`root ::= ${JSON.stringify(text)}`));
}

test.each([
  ['the space before a value', ['"a":', ['"./', ' "./'], 'build.sh"}}']],
  ['the space before its quote', ['"a":', ['"', ' "'], './build.sh"}}']],
  ['the space before a word', ['"a":', ['"git', ' "'], ' log"}}']],
  ['what follows its end', ['"a": "ls', ['",', '"}}'], ' "b": 1}}']],
  ['the space before a number', ['"a":', ['-', ' -'], '5}}']],
  ['a number without quotes', ['"a":', [' 5', ' "'], '}}']],
  ['the spelling of a literal', ['"a":', [' true', ' True'], '}}']],
  ['the case of a word', ['"a": "', ['celsius', 'Celsius'], '"}}']],
  ['the escape of a line break', ['"a": "x', ['\\n', '\n'], 'y"}}']],
  ['the escape of a backslash', ['"a": "x', ['\\\\', '\\d'], 'd+"}}']],
  ['the second backslash', ['"a": "x\\', ['\\', 'd'], 'd+"}}']],
  ['the escape of a quote', ['"a": "f(\\"x', ['\\")', '")'], '"}}']],
  ['a needless escape', ['"a": "it', ["'s", "\\'s"], '"}}']],
])('forcing %s changes no value', (_, pieces) => {
  expect(forcedCall(pieces).findings).toMatchObject([{ rule: 'grammar-override', severity: 'note' }]);
});

test.each([
  ['a dot', ['"a":', ['"./', ' "'], 'git-clean.sh"}}'], './'],
  ['the loss of a slash', ['"a":', ['"', ' "/'], 'srv"}}'], 's'],
  ['another word', ['"a": "in ', ['celsius', 'kelvin'], '"}}'], 'celsius'],
  ['a longer value', ['"a": "ls', [' -l', '"}}'], '"}}'], ' -l'],
  ['an early end', ['"a": "ls', ['"}}', ' -l']], '"}}'],
  ['an end at an inner quote', ['"a": "f(\\"x', ['"}}', '")']], '"}}'],
  ['the loss of a backslash', ['"a": "x', ['.', '\\.'], 'y"}}'], '.'],
])('forcing %s changes the value', (_, pieces, marked) => {
  const turn = forcedCall(pieces);
  expect(turn.findings).toMatchObject([{ severity: 'warning', cause: 'grammar', token: 3, argument: 'a' }]);
  expect(textOf(turn, turn.findings[0].range)).toBe(marked);
});

test('a forced start that the user gave changes no value', () => {
  const pieces = ['"command":', ['"./', ' "'], 'build.sh --fast"}}'];
  expect(faultsOf(forcedCall(pieces, history('Run ./build.sh')))).toEqual([]);
});

test('a bent backslash is the headline, over what else is wrong with its value', () => {
  const request = history('Go', ['read', { path: 'v.py' }, 'import re\nRX = re.compile(r"^\\d+-\\d+$")\n']);
  const old = ['"old": "RX = re.compile(r\\"^\\', ['n', 'd'], '+-\\', ['n', 'd'], '+$\\")"'];
  const turn = forcedCall(['"path": "v.py", "new": "", ', ...old, '}}'], request, 'edit');
  const [headline, ...rest] = turn.findings;
  expect(headline).toMatchObject({ kind: 'backslash-bent', cause: 'grammar', token: 4, under: null });
  expect(headline.message).toMatch(/^`old` has a line break in place of `\\d`, whose backslash/);
  expect(textOf(turn, headline.range)).toBe('\\n');
  expect(rest).toMatchObject([
    { kind: 'backslash-bent', token: 6, under: headline.id },
    {
      kind: 'edit-text',
      cause: 'grammar',
      token: 4,
      under: headline.id,
      meant: 'RX = re.compile(r"^\\d+-\\d+$")',
    },
  ]);
});
