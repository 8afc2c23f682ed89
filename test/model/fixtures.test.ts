/** Recorded turns of a real model, whose tokenizer spells each marker in several tokens. */
import { expect, test } from 'vitest';
import { fixture } from '../support/files';
import { faultsOf, readTurn, textOf, tokensOf } from '../support/turns';

const open = (name) => readTurn(fixture('real-model', `${name}.tokens.jsonl.gz`));

test.each([
  ['dot-slash', 'run_command', ['./build.sh --release'], 'active'],
  ['escaped-quotes', 'run_command', ['echo \\"a\\" \\"b\\" \\"out.txt\\"'], 'active'],
  ['split-characters', 'read_file', ['/docs/说明.txt'], 'unknown'],
  ['hidden-grammar', 'write_file', ['café_done.txt', 'Café Done'], 'unknown'],
])('%s has its spans and grammar state, and no fault', (name, tool, values, state) => {
  const turn = open(name);
  const spansOf = (wanted) =>
    turn.spans.filter(({ kind }) => kind === wanted).map((span) => textOf(turn, span));
  expect(turn.dialect).toBe('hermes');
  expect(spansOf('name')).toEqual([tool]);
  expect(spansOf('value')).toEqual(values);
  expect(spansOf('content')).toEqual([]);
  expect(new Set(tokensOf(turn).map((token) => token.state))).toEqual(new Set([state]));
  expect(faultsOf(turn)).toEqual([]);
});

test('a masked favourite outside a value is a note, with a cause only where the grammar shows', () => {
  expect(open('escaped-quotes').findings).toMatchObject([
    { rule: 'grammar-override', cause: 'grammar', token: 10, message: expect.stringContaining('`echo`') },
    { rule: 'grammar-override', cause: 'grammar', token: 34, message: expect.stringContaining('`}}`') },
  ]);
  expect(open('hidden-grammar').findings).toMatchObject([
    { rule: 'grammar-override', cause: 'unknown', token: 29 },
  ]);
});

test.each([
  ['cut-off', { rule: 'truncated-call', cause: 'client' }],
  ['altered-url', { rule: 'altered-copy', meant: 'https://example.com/docs/v2' }],
])('%s has its one fault', (name, finding) => {
  expect(faultsOf(open(name))).toMatchObject([finding]);
});
