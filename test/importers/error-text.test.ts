import { expect, test } from 'vitest';
import { commandsOf, hermesCall, pretty, response, rulesOf, turnsOf } from './helpers';

const failure = `Failed to parse input at pos 22: ${hermesCall('.git status')}`;

test.each([
  ['as it is', `Error: ${failure}\n`],
  ['with its escapes', `Error: ${JSON.stringify(failure).slice(1, -1)}\n`],
  ['in a body', pretty({ error: { code: 500, message: failure } })],
  ['in a log', `srv    operator(): got exception: ${JSON.stringify({ error: { message: failure } })}\n`],
  [
    'as a warning and its error',
    `0.41.207.113 W common_chat_peg_parse: unparsed peg-native output: ${hermesCall('.git status')}\n` +
      '0.41.207.200 W srv    operator(): got exception: {"error":{"message":"The model produced output that does not match the expected peg-native format"}}\n',
  ],
  ['above an abort', `${hermesCall('.git status')}\n  what():  Invalid diff: now finding less tool calls!\n`],
])('the call in an error is checked, %s', (_, text) => {
  expect(commandsOf(text)).toEqual([['.git status']]);
  expect(rulesOf(turnsOf(text)[0]).sort()).toEqual(['anomalous-prefix', 'server-error']);
});

test.each([
  ['  what():  Unexpected empty grammar stack after accepting piece: =x (1)', [], []],
  ['level=WARN source=a.go:7 msg="qwen tool call parsing failed" error="XML syntax error"', [], []],
  ['failed to parse function arguments: invalid type: string "[]", expected a sequence', [], []],
  [`{"error":"error parsing tool call: raw='{\\"q\\":1}]', err=x"}`, [{ q: 1 }], ['invalid-json']],
  [
    'invalid [tool=read, error=Invalid input for tool read: JSON parsing failed: Text: {"p":"a.ts.',
    [{ p: 'a.ts' }],
    ['truncated-call'],
  ],
])('%s', (text, calls, rules) => {
  const [turn] = turnsOf(text);
  expect(turn.calls.map((call) => call.arguments)).toEqual(calls);
  expect(rulesOf(turn).sort()).toEqual([...rules, 'server-error'].sort());
});

test('a wording that is only talked about or quoted is no error', () => {
  const talk = `I saw that Failed to initialize samplers came up.\n${hermesCall('ls')}`;
  const quoted = pretty({ note: 'Error: Failed to initialize samplers', ...response('ls') });
  for (const text of [talk, quoted]) expect(turnsOf(text).map(rulesOf)).toEqual([[]]);
});
