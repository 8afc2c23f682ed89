import { readdirSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { Import } from '../../src/importers/import';
import { fixture } from '../support/files';
import { readRecording } from '../support/recordings';
import {
  assistant,
  commandsOf,
  lines,
  pair,
  pretty,
  response,
  rulesOf,
  skipsOf,
  turnsOf,
  user,
} from './helpers';

const recorded = (pattern) =>
  readdirSync(fixture('recordings')).flatMap((folder) =>
    readdirSync(fixture('recordings', folder))
      .filter((name) => pattern.test(name))
      .map((name) => [folder, name]),
  );
const outcome = ({ text, calls, message, tokens }) => ({ text, calls, message, count: tokens.count });

test.each(recorded(/^chat-whole/))(
  '%s/%s opens with its call or error, alone or after its request',
  (folder, name) => {
    const [request, reply] = ['request.json', name].map((file) => readRecording(folder, file));
    if (JSON.parse(reply).error) expect(turnsOf(reply).map(rulesOf)).toEqual([['server-error']]);
    else expect(commandsOf(reply)).toEqual([[expect.stringContaining('git checkout -f')]]);
    expect(turnsOf(request + reply).map((turn) => turn.request.body)).toEqual([request.trim()]);
  },
);

test.each(recorded(/\.sse$/))('%s/%s gives the same turn in every JSON wrapping', (folder, name) => {
  const sse = readRecording(folder, name);
  const expected = turnsOf(sse).map(outcome);
  const chunks = [...sse.matchAll(/^data: (\{.*)$/gm)].map((match) => JSON.parse(match[1]));
  const request = { messages: [user('Go.')] };
  const wrappings = [
    lines(...chunks),
    pretty(chunks),
    pretty({ request, response: chunks }),
    lines({ request, response: [...chunks, '[DONE]'] }),
    lines({ request: JSON.stringify(request), response: sse }),
    lines({ request: { body: request }, response: { status: 200, body: sse } }),
  ];
  expect(expected).toHaveLength(1);
  for (const text of wrappings) expect(turnsOf(text).map(outcome)).toEqual(expected);
});

describe.each([
  ['responses', response],
  ['pairs', pair],
  ['assistant messages', assistant],
  ['choices', (command) => response(command).choices[0]],
  ['conversations', (command) => ({ messages: [user('Go.'), assistant(command)] })],
  ['bare conversations', (command) => [user('Go.'), assistant(command)]],
])('several %s', (_, make) => {
  const commands = ['ls', 'echo "}{" \\\\', 'pwd'];
  const values = commands.map(make);
  test.each([
    ['JSON Lines', lines(...values)],
    ['an array', JSON.stringify(values)],
    ['a pretty array', pretty(values)],
    ['joined documents', values.map((value) => JSON.stringify(value)).join('')],
    ['joined pretty documents with CRLF', values.map(pretty).join('\n').replaceAll('\n', '\r\n')],
  ])('in %s are a clean turn each', (_, text) => {
    expect(commandsOf(text)).toEqual(commands.map((command) => [command]));
    expect(turnsOf(text).flatMap(rulesOf)).toEqual([]);
    expect(skipsOf(text)).toEqual([]);
  });
});

test('whole replies of the other endpoints are a turn each', () => {
  const input = { command: 'ls' };
  const text = lines(
    { content: 'one', stop: true },
    { content: 'two', stop: true },
    { choices: [{ text: 'three', finish_reason: 'stop' }] },
    { choices: [{ text: 'four', finish_reason: 'stop' }] },
    {
      object: 'response',
      output: [{ type: 'function_call', name: 'bash', arguments: JSON.stringify(input) }],
    },
    {
      type: 'message',
      role: 'assistant',
      stop_reason: 'tool_use',
      content: [{ type: 'tool_use', name: 'bash', input }],
    },
  );
  const said = turnsOf(text).map(({ message }) => message.content || message.calls[0].name);
  expect(said).toEqual(['one', 'two', 'three', 'four', 'bash', 'bash']);
});

test('each error body is a failed turn', () => {
  const error = { error: { code: 500, message: 'Failed to parse input', type: 'server_error' } };
  const turns = turnsOf(lines(error, { error: 'no slot' }, response('ls'), { ...pair(''), response: error }));
  expect(turns.map(rulesOf)).toEqual([['server-error'], ['server-error'], [], ['server-error']]);
});

test.each([[''], [[]], [{ ok: true }], ['Bad Gateway']])(
  'a pair whose response is %j is not clean',
  (reply) => {
    expect(turnsOf(lines({ ...pair(''), response: reply })).map(rulesOf)).toEqual([['stream-protocol']]);
  },
);

test('a request is kept as written', () => {
  const request =
    '{"seed": 18446744073709551615, "2": 1, "1": 1.0, "seed": 3,\r\n "messages": [{"role":"user","content":"a"}]}';
  const [turn] = turnsOf(`{"response": ${pretty(response('ls'))}, "request": ${request}}`);
  expect(turn.request).toMatchObject({ body: request, path: '/v1/chat/completions' });
});

test('a line that is cut anywhere costs only itself, and is named', () => {
  const line = JSON.stringify(pair('lost'));
  for (let cut = 1; cut < line.length; cut++) {
    const text = `${lines(pair('ls'))}${line.slice(0, cut)}\n${lines(pair('pwd'), pair('id'))}`;
    expect(commandsOf(text)).toEqual([['ls'], ['pwd'], ['id']]);
    expect(skipsOf(text)).toEqual([expect.stringMatching(/^Line 2 was skipped/)]);
  }
});

test('a damaged element of an array costs only itself, and gives no turn from its history', () => {
  const damaged = { request: { messages: [assistant('history')] }, response: response('lost') };
  const text = pretty([pair('ls'), damaged, pair('pwd')]).replace('lost\\"}"', 'lost');
  expect(commandsOf(text)).toEqual([['ls'], ['pwd']]);
  expect(skipsOf(text)).toHaveLength(1);
});

test('turns are given out as their lines arrive', () => {
  let ended = 0;
  const reader = new Import((_, record) => (ended += Number(record.type === 'end')));
  for (let count = 1; count <= 3; count++) {
    reader.push(Buffer.from(lines(pair('ls'))));
    expect(ended).toBe(count);
  }
});
