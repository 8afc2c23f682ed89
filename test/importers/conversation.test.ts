import { expect, test } from 'vitest';
import { assistant, commandsOf, lines, pretty, recordsOf, rulesOf, turnsOf, user } from './helpers';

const result = { role: 'tool', tool_call_id: 'c1', content: 'done' };
const MESSAGES = [
  { role: 'assistant', content: 'Hello.' },
  user('Go.'),
  assistant('ls'),
  result,
  assistant('pwd'),
];

test.each([
  ['an object', pretty({ messages: MESSAGES })],
  ['a bare array', pretty(MESSAGES)],
  ['a message a line', lines(...MESSAGES)],
])('in %s, each assistant message is a turn whose request is what came before', (_, text) => {
  expect(commandsOf(text)).toEqual([[], ['ls'], ['pwd']]);
  const asked = turnsOf(text).map(({ request }) => (request ? JSON.parse(request.body).messages : []));
  expect(asked).toEqual([[], MESSAGES.slice(0, 2), MESSAGES.slice(0, 4)]);
});

test('a made-up frame states no finish reason', () => {
  expect(JSON.stringify(recordsOf(pretty(MESSAGES)))).not.toContain('finish_reason');
  expect(turnsOf(pretty(MESSAGES)).flatMap(rulesOf)).toEqual([]);
});

test('the tools hold for every turn, wherever they stand', () => {
  const tools = [{ type: 'function', function: { name: 'read', parameters: { type: 'object' } } }];
  const turns = turnsOf(pretty({ messages: MESSAGES, tools }));
  expect(turns.map(rulesOf)).toEqual([[], ['unknown-tool'], ['unknown-tool']]);
});

test("Anthropic's blocks give reasoning, content and calls", () => {
  const content = [
    { type: 'thinking', thinking: 'Hm.' },
    { type: 'text', text: 'Looking.' },
    { type: 'tool_use', id: 't1', name: 'bash', input: { command: ' ls\n' } },
    { type: 'hologram' },
  ];
  const [turn] = turnsOf(
    pretty({ system: 'Be brief.', messages: [user('Go.'), { role: 'assistant', content }] }),
  );
  expect(turn.message).toMatchObject({ reasoning: 'Hm.', content: 'Looking.' });
  expect(turn.calls).toMatchObject([{ name: 'bash', arguments: { command: ' ls\n' } }]);
  expect(turn.request.path).toBe('/v1/messages');
  expect(turn.notes[0].message).toContain('`hologram`');
});

const INPUT = '{"b": 9007199254740993, "1": "x", "b": 2}';
const BLOCKS = `"content": [{"type": "tool_use", "id": "t", "name": "f", "input": ${INPUT}}]`;

test.each([
  ["OpenAI's message", `{"tool_calls": [{"function": {"name": "f", "arguments": ${INPUT}}}]}`],
  ["Anthropic's message", `{"role": "assistant", ${BLOCKS}}`],
  ["Anthropic's reply", `{"type": "message", "role": "assistant", "stop_reason": "tool_use", ${BLOCKS}}`],
])('arguments that are an object in %s are kept as written', (_, text) => {
  const [turn] = turnsOf(text);
  expect(turn.message.calls[0].arguments).toBe(INPUT);
  expect(rulesOf(turn)).toEqual(['duplicate-key']);
});
