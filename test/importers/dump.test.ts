import { expect, test } from 'vitest';
import { commandsOf, rulesOf, skipsOf, turnsOf } from './helpers';

const dump = (pieces, gap = ' ') =>
  pieces.map((piece, at) => `token${gap}${String(at + 100).padStart(6)}: '${piece}'\n`).join('');
const call = (...command) => [
  '<tool_call>',
  '{"name":"bash","arguments":{"command":',
  ...command,
  '"}}',
  '</tool_call>',
];
const codesOf = (turn) => turn.notes.map(({ code }) => code);

test.each([' ', '\t'])('pieces keep their quotes and newlines, with %j after the word', (gap) => {
  const pieces = ["'", '\n', "'\n", "''", '\n\n', "';\n\n", "'\n\n", ' ', "\n'", '...', 'end'];
  for (const text of [dump(pieces, gap), dump(pieces, gap).replaceAll('\n', '\r\n')]) {
    const [{ tokens }] = turnsOf(text);
    expect(Array.from({ length: tokens.count }, (_, at) => tokens.at(at).piece)).toEqual(pieces);
  }
});

test('an end token or an abort ends a turn', () => {
  const abort = '  what():  Invalid diff: now finding less tool calls!\n';
  const text = dump([...call('"ls'), '<|im_end|>', ...call('"pwd')]) + abort + dump(call('"id'));
  expect(commandsOf(text)).toEqual([['ls'], ['pwd'], ['id']]);
  expect(turnsOf(text).map(rulesOf)).toEqual([[], ['server-error'], []]);
});

test('bytes that are spelled out join into their character', () => {
  expect(turnsOf(dump(['<0xE2>', 'byte: \\x82', '<0xAC>']))[0].text).toBe('€');
});

test('an elision, a damaged line and a missing start are each named', () => {
  const [elided] = turnsOf(`${dump(['a'])}...\n${dump(['b'])}`);
  expect([elided.tokens.at(1).origin, codesOf(elided)[0]]).toEqual(['withheld', 'elided']);
  expect(skipsOf(`${dump(['a'])}token   12\n${dump(['b'])}`)).toEqual([expect.stringContaining('Line 2')]);
  expect(codesOf(turnsOf(dump(call('"ls').slice(2)))[0])).toContain('starts-mid-turn');
  expect(codesOf(turnsOf(dump(call('"ls')))[0])).not.toContain('starts-mid-turn');
});

test("a dump is found among a server's own lines", () => {
  const line = 'srv  params_from_: Chat format: Hermes 2 Pro\n';
  expect(commandsOf(line + dump(call('"ls')) + line)).toEqual([['ls']]);
});
