import { expect, test } from 'vitest';
import { commandsOf, hermesCall, rulesOf, turnsOf } from './helpers';

const errorOf = (text) => turnsOf(text)[0].findings.find(({ rule }) => rule === 'server-error');
const ollama = (level, rest) => `time=2026-01-02T03:04:05.678Z level=${level} source=parser.go:9 ${rest}\n`;
const piece = (text) =>
  ollama(
    'TRACE',
    `msg="builtin parser input" parser=qwen3-coder content=${/^\w+$/.test(text) ? text : JSON.stringify(text)}`,
  );
const GAVE_UP = ollama('WARN', 'msg="qwen tool call parsing failed" error="XML syntax error on line 3: odd"');
const ANSWERED = '[GIN] 2026/01/02 - 03:04:05 | 200 | 1.5s | 127.0.0.1 | POST     "/api/chat"\n';
const OPEN = '\n<function=bash>\n<parameter=command>\n';
const CLOSE = '\n</parameter>\n</function>\n';

test.each([
  ['its pieces', ['<tool_call>', OPEN, 'make', ' && ls', CLOSE, '</tool_call>'].map(piece).join('')],
  [
    'the whole call, after the last piece',
    piece('</tool_call>') +
      ollama(
        'TRACE',
        `msg="qwen events parsed" events=${JSON.stringify(`[{raw:${OPEN}make && ls${CLOSE}}]`)} state=0`,
      ),
  ],
])("Ollama's debug log shows that its parser refused a sound call, by %s", (_, trace) => {
  const log = piece(hermesCall('earlier')) + ANSWERED + trace + GAVE_UP;
  expect(commandsOf(log)).toEqual([['make && ls']]);
  expect(errorOf(log).cause).toBe('parser');
});

test("a broken call in Ollama's debug log does not accuse the parser, and the model's words are no error", () => {
  const log = piece('Error: failed to parse tool call\n') + piece(`<tool_call>${OPEN}ls`) + GAVE_UP;
  expect(turnsOf(log)).toHaveLength(1);
  expect(errorOf(log)).toMatchObject({ cause: 'unknown', kind: 'gave-up' });
  expect(JSON.stringify(errorOf(log))).not.toContain('failed to parse tool call');
});

test("a line of Ollama's that was wrapped between its fields reads as the whole line", () => {
  expect(errorOf(GAVE_UP.replace(/ (?=msg=|error=)/g, '\n'))).toEqual(errorOf(GAVE_UP));
});

test.each([
  '400 Extra data: line 1 column 9 (char 8)',
  "Error code: 400 - {'error': {'message': \"Expecting ':' delimiter: line 2 column 3 (char 7)\"}}",
])("a refusal in Python's words for broken JSON is about the history: %s", (text) => {
  expect(rulesOf(turnsOf(text)[0])).toContain('broken-history');
});

test("Python's words for broken JSON are not about the history where a parser throws them", () => {
  const text = 'Error in extracting tool call\njson.JSONDecodeError: Extra data: line 1 column 9 (char 8)';
  expect(turnsOf(text).map(rulesOf)).toEqual([['server-error']]);
});

test.each([
  ['400 status code (no body)', 'unknown', /server's log/],
  ['{"message":"Please check the server logs to debug what went wrong.","id":1}', 'unknown', /address/],
  ['{"detail":"No models loaded"}', 'client', /\/v1\/models/],
  ['unexpected status 404 Not Found: {"detail":"Unknown model"}', 'client', /address/],
  [
    'ERROR 01-02 03:04:05 [x.py:9] Error trying to handle streaming tool call.',
    'unknown',
    /without streaming/,
  ],
])('%s', (text, cause, advice) => {
  expect(errorOf(text)).toMatchObject({ cause, advice: expect.stringMatching(advice) });
});

test("another program's message is refused", () => {
  expect(() => turnsOf('{"message":"The order was not found"}')).toThrow(/Nothing in it/);
});

test('broken arguments are checked though the excerpt lacks the name, and sound ones are not faulted for it', () => {
  const excerpt = (input) => JSON.stringify({ call_id: 'c', arguments: input });
  expect(turnsOf(excerpt('{"a":1}{"a":2}')).map(rulesOf)).toEqual([['invalid-json']]);
  expect(() => turnsOf(excerpt('{"a":1}'))).toThrow(/Nothing in it/);
});

test('a sound call that is pasted alone says what to try if it arrived as text', () => {
  expect(turnsOf(hermesCall('ls'))[0].notes.map(({ code }) => code)).toContain('no-reply');
});

test.each([
  [
    'wrapped in a box',
    '│ Oops: the model m:1b does not   │\n│ support tools                   │',
    'no-tools',
  ],
  [
    'below a heading',
    'API Error\n\nERROR  API Error\n\n{"message":"m:1b does not\nsupport tools"}',
    'no-tools',
  ],
  ['with a status alone', 'Error: Request failed with status: 502 Bad Gateway.', 'hidden'],
  [
    'below its command',
    `curl localhost -d '{"messages":[...]}'\n# HTTP 400 error: the prompt is too long`,
    'context',
  ],
  ['about an edit', 'Error: oldString not found in content', 'edit-mismatch'],
  [
    "about a reply's field",
    "TypeError: Cannot read properties of null (reading 'prompt_tokens')",
    'bad-stream',
  ],
  ['all in brackets', '✕ [API Error: 404 page not found]', 'no-route'],
  ['as a traceback', '  File "/lib/tool_parsers/a.py", line 4, in parse\nValueError: odd', 'gave-up'],
  ['as an exception of any name', 'a.exceptions.Odd: the prompt is too long, and I stop', 'context'],
])('an error is read as a screen showed it: %s', (_, text, kind) => {
  expect(turnsOf(text)).toHaveLength(1);
  expect(errorOf(text).kind).toBe(kind);
});

test("a traceback's source lines are no error", () => {
  const lines = ['    ) = self.make_tool_call(request)', 'ValueError: the prompt is too long'];
  const log = lines.map((line) => `ERROR 01-02 03:04:05 [serving.py:9] ${line}\n`).join('');
  expect(JSON.stringify(errorOf(log))).not.toContain('make_tool_call');
});
