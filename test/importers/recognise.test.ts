import { readdirSync, readFileSync } from 'node:fs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { fixture } from '../support/files';
import { readRecording } from '../support/recordings';
import { commandsOf, hermesCall, lines, pair, pretty, recordsOf, response, turnsOf, user } from './helpers';

const SSE = readRecording('b9222', 'chat-stream.sse');
const KIMI =
  '<|tool_call_begin|>functions.bash:0<|tool_call_argument_begin|>{"command": "ls"}<|tool_call_end|>';
const xmlCall = (value) =>
  `<tool_call>\n<function=bash>\n<parameter=command>\n${value}\n</parameter>\n</function>\n</tool_call>`;

function attempt(content, size) {
  try {
    return recordsOf(content, size);
  } catch (error) {
    return error.message;
  }
}

test('raw text is kept byte for byte', () => {
  const text = ` \n\tSo:\r\n${xmlCall(' \u200bé\r\n\n ')}\r`;
  expect(turnsOf(text).map((turn) => turn.text)).toEqual([text]);
  expect(commandsOf(text)).toEqual([[' \u200bé\r\n\n ']]);
});

test.each([
  ['a reply', pretty(response('pwd'))],
  ['a stream', SSE],
  ['a trace', '{"type":"header","format":"tokenscope","version":1,"source":"proxy"}'],
  ['a dump', "token  12: 'a'"],
  ['a log', 'srv  params_from_: Grammar lazy: true'],
])('%s inside a call or reasoning is what the model wrote', (_, quoted) => {
  expect(commandsOf(xmlCall(quoted))).toEqual([[quoted]]);
  expect(commandsOf(`<think>\n${quoted}\n</think>\n${hermesCall('ls')}`)).toEqual([['ls']]);
});

test('a whole JSON message may be a call', () => {
  expect(commandsOf('{"name": "bash", "parameters": {"command": "ls"}}')).toEqual([['ls']]);
});

test('a marker in the prose before a stream or JSON does not make it raw text', () => {
  const prose = 'It writes <|tool_call_begin|> too early, like this:\n';
  expect(commandsOf(prose + SSE)).toEqual([['git checkout -f']]);
  expect(commandsOf(prose + pretty(response('ls')))).toEqual([['ls']]);
});

test('text with no call opens if it has the markers of a turn, and says that no call was checked', () => {
  expect(turnsOf('<think>\nHm.\n</think>\nHello.<|im_end|>\n')[0].notes[0].code).toBe('no-call');
});

const TOOL = { name: 'bash', parameters: { type: 'object' } };

test.each([
  ['white space', ' \n', 'It is empty'],
  ['prose', 'Buy milk.', 'Nothing in it'],
  ['prose about markers', 'Kimi opens a call with `<|tool_call_begin|>`.\n', 'Nothing in it'],
  ['code with a marker', "const OPEN = '<|tool_calls_section_begin|>';", 'Nothing in it'],
  ['other JSON', pretty({ error: false, choices: ['a'], role: 'admin' }), 'Nothing in it'],
  ['other JSON with a marker', pretty({ note: KIMI, list: [KIMI] }), 'Nothing in it'],
  ['a list of tools', pretty([{ type: 'function', function: TOOL }]), 'Nothing in it'],
  ["a server's properties", readRecording('b9222', 'props.json'), 'Nothing in it'],
  ['cut JSON with a marker', lines(response(KIMI)).slice(0, -30), 'line 1 is cut off'],
  ['deep JSON', '{"a":'.repeat(5000), 'nested more than'],
  ['a request', pretty({ messages: [user(KIMI)], tools: [TOOL] }), 'a request and no reply'],
  ['a stream of something else', 'data: {"price": 3}\n\n', 'no reply of a model'],
])('%s is refused, with what can be opened', (_, text, why) => {
  expect(attempt(text)).toContain(why);
  expect(attempt(text)).toMatch(/Tokenscope opens .*traces.*streams.*JSON.*raw model text/);
});

test('a byte order mark decides the encoding', () => {
  const text = hermesCall('echo é');
  const utf16 = Buffer.from(`\ufeff${text}`, 'utf16le');
  for (const bytes of [`\ufeff${text}`, utf16, Buffer.from(utf16).swap16()])
    expect(recordsOf(bytes, 1)).toEqual(recordsOf(text));
});

test('where the chunks are cut changes nothing, even in mixed and cut files', () => {
  const cases = readdirSync(fixture('cases')).flatMap((name) =>
    readdirSync(fixture('cases', name)).map((file) => readFileSync(fixture('cases', name, file), 'utf8')),
  );
  const piece = fc
    .tuple(fc.constantFrom(...cases, lines(pair('ls'))), fc.option(fc.nat(400)), fc.option(fc.nat(2000)))
    .map(([text, from, to]) => text.slice(from ?? 0, to ?? undefined));
  fc.assert(
    fc.property(
      fc.array(piece, { minLength: 1, maxLength: 3 }),
      fc.integer({ min: 1, max: 90 }),
      (pieces, size) => {
        const whole = attempt(pieces.join('\n'));
        if (typeof whole === 'string') expect(whole).toMatch(/Tokenscope opens|Start llama-server with -v/);
        expect(attempt(pieces.join('\n'), size)).toEqual(whole);
      },
    ),
    { seed: 4, numRuns: 300 },
  );
});
