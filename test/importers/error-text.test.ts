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
  [
    'failed to parse function arguments: invalid type: string "[]", expected a sequence',
    [],
    ['schema-violation'],
  ],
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

const causeOf = (text) => turnsOf(text)[0].findings.find(({ rule }) => rule === 'server-error').cause;
const python = (text) => `'${text.replace(/[\\']/g, '\\$&').replaceAll('\n', '\\n')}'`;

test.each([
  [
    'logfmt',
    (call) => `level=WARN msg="tool call parsing failed" error="odd" content=${JSON.stringify(call)}`,
  ],
  [
    'a Python dictionary',
    (call) => `Error code: 500 - {'error': {'message': ${python(`unparsed x output: ${call}`)}}}`,
  ],
  ['a Python string', (call) => `ValueError: could not parse tool call, text=${python(call)}`],
  ['a JSON log', (call) => JSON.stringify({ level: 'error', msg: 'tool call parsing failed', raw: call })],
  [
    'two bodies',
    (call) =>
      `API Error: 500 ${JSON.stringify({ message: JSON.stringify({ error: `Failed to parse input at pos 1: ${call}` }) })}`,
  ],
  [
    'a log of several lines',
    (call) => `[ERROR] Failed to parse tool call\nModel output: ${call}\n[INFO] Done`,
  ],
])('a call quoted in %s is read, and decides who is to blame', (_, wrap) => {
  const command = 'echo "it\'s a grammar"\nls';
  expect(commandsOf(wrap(hermesCall(command)))).toEqual([[command]]);
  expect(causeOf(wrap(hermesCall(command)))).toBe('parser');
  expect(causeOf(wrap(hermesCall('ls').replace('"ls"', "'ls'")))).toBe('model');
  expect(causeOf(wrap(hermesCall('ls').slice(0, -16)))).toBe('unknown');
});

test.each([
  ['Error: Failed to parse input at pos 12: </tool_call>', 'unknown'],
  ['│ ✖  Streaming Error: 500 Unknown method: keys at row 5, column 4:  │', 'template'],
  ['Conversation roles must alternate user/assistant', 'template'],
  [
    'W common_chat_peg_parse: unparsed peg-native output: <|tool_call_begin|>functions_ls_2<|tool_call_argument_begin|>{}<|tool_call_end|>',
    'unknown',
  ],
  ['jinja2.exceptions.TemplateError: Conversation roles must alternate', 'template'],
  ['level=WARN msg="truncating input prompt" limit=2048 prompt=9000', 'server'],
  ["Error code: 401 - {'error': {'message': 'Invalid API Key'}}", 'client'],
  ['HTTP/1.1 404 Not Found\n\n{"error":{"message":"File Not Found"}}', 'unknown'],
  ['AI_InvalidToolInputError: Invalid input for tool ls: Type validation failed: Value: {}.', 'unknown'],
])('%s is put down to: %s', (text, cause) => {
  expect(causeOf(text)).toBe(cause);
});

test("only llama-server's wording puts broken arguments in the history", () => {
  const error = 'Request failed: Failed to parse tool call arguments as JSON';
  expect(turnsOf(`${error} (status 400)`).map(rulesOf)).toEqual([['server-error']]);
  expect(turnsOf(`${error}: parse error`).map(rulesOf)).toEqual([['broken-history', 'server-error']]);
});

test('a 401 says to give the agent the key', () => {
  expect(turnsOf('HTTP/1.1 401 Unauthorized\n\n{"error":"no"}')[0].findings[0].advice).toMatch(
    /agent the key/,
  );
});

test('a traceback is one turn', () => {
  const traceback = [
    'Error in extracting tool call from response.',
    '  File "tool_parser.py", line 8, in extract_tool_calls',
    '    raise JSONDecodeError("Extra data", s, end)',
    'json.decoder.JSONDecodeError: Extra data',
  ].map((line) => `ERROR 01-02 03:04:05 [tool_parser.py:9] ${line}\n`);
  expect(turnsOf(traceback.join('')).map(rulesOf)).toEqual([['server-error']]);
});

test.each([
  ['raw text', hermesCall('ls')],
  ['a reply', pretty(response('ls'))],
  ['a call', pretty(response('ls').choices[0].message.tool_calls[0])],
])('an exception below %s is not lost', (_, text) => {
  const pasted = `${text}\nTraceback (most recent call last):\nKeyError: 'name'\n`;
  expect(commandsOf(pasted)[0]).toEqual(['ls']);
  expect(turnsOf(pasted).flatMap(rulesOf)).toEqual(['server-error']);
});

test.each([
  ["TypeError: Cannot read properties of undefined (reading 'map')", /Bring the whole message/],
  ['When a tool call is invalid, the agent reports an error and tries again.', /Nothing in it/],
  ['I do not like jinja.', /Nothing in it/],
  ['raise ValueError("Invalid tool call: " + name)', /Nothing in it/],
  ['{"name": "demo", "input": "a.ts"}', /Nothing in it/],
])('%s is refused', (text, why) => {
  expect(() => turnsOf(text)).toThrow(why);
});

const ARGUMENTS = '{"command": ".git status"}';
const CALL = JSON.stringify({ id: 'c', type: 'function', function: { name: 'bash', arguments: ARGUMENTS } });

test.each([
  CALL,
  `The call:\n\`\`\`json\n[${CALL}]\n\`\`\`\n`,
  `"tool_calls": [\n  ${CALL}\n],`,
  `{"type": "tool_use", "id": "t", "name": "bash", "input": ${ARGUMENTS}}`,
  JSON.stringify({ type: 'function_call', call_id: 'c', name: 'bash', arguments: ARGUMENTS }),
  `{"function": {"name": "bash", "arguments": ${ARGUMENTS}}}`,
  "[{'name': 'bash', 'args': {'command': '.git status'}, 'id': None, 'type': 'tool_call'}]",
  `[ToolCall(id='c', function=Function(arguments='${ARGUMENTS}', name='bash'), type='function')]`,
  `Message(content=None, role='assistant', tool_calls=[Call(function=Function(arguments='${ARGUMENTS}', name='bash'))])`,
  "{\n  type: 'tool-call',\n  toolName: 'bash',\n  input: { command: '.git status' }\n}",
])('one pasted call is checked: %s', (text) => {
  expect(commandsOf(text)).toEqual([['.git status']]);
  expect(turnsOf(text).map(rulesOf)).toEqual([['anomalous-prefix']]);
});

test('a quoted call needs no label, and arguments that the error leaves unnamed are not faulted for it', () => {
  expect(commandsOf(`[WARN] Failed to parse tool call ${hermesCall('ls')}`)).toEqual([['ls']]);
  expect(turnsOf(`Error: Invalid diff: '{"a":"x' not found at start of '{"a":1}'`).map(rulesOf)).toEqual([
    ['server-error'],
  ]);
});

test('an error that a client prints twice is one turn', () => {
  const error = "error parsing tool call: raw='ls -R\n', err=invalid character 'l'";
  expect(turnsOf(`Error: ${error} ${JSON.stringify({ error })}`).map(rulesOf)).toEqual([
    ['invalid-json', 'server-error'],
  ]);
});
