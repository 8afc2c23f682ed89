import { expect, test } from 'vitest';
import { hermes } from '../../src/dialects/families/hermes';
import { kimiK2 } from '../../src/dialects/families/kimi-k2';
import { scanText, TurnScanner } from '../../src/dialects/scanner';
import { rawOffset } from '../../src/dialects/values';

const kimiCall = (header, json) =>
  `<|tool_call_begin|>${header}<|tool_call_argument_begin|>${json}<|tool_call_end|>`;
const ARGUMENTS = String.raw`{"command": "\u002els \"a\"", "edits": [{"line": 3, "to": " </tool_call>\n"}]}`;
const SAMPLES = [
  [
    kimiK2,
    `<think>Hm.</think>Ok<|tool_calls_section_begin|>${kimiCall('functions.run-it:19', ARGUMENTS)}<|tool_calls_section_end|>`,
  ],
  [
    hermes,
    `<think>\nHm.\n</think>\n\nOk<tool_call>\n{"name": "run-it", "arguments": ${ARGUMENTS}}\n</tool_call><|im_end|>`,
  ],
];

test.each(SAMPLES)('$id has spans down to each value', (dialect, text) => {
  const { spans, calls } = scanText(dialect, text);
  const of = (kind) =>
    spans.filter((span) => span.kind === kind).map((span) => text.slice(span.start, span.end).trim());
  expect(calls).toMatchObject([
    { name: 'run-it', arguments: JSON.parse(ARGUMENTS), closed: true, problems: [] },
  ]);
  expect([of('reasoning'), of('content'), of('name'), of('key')]).toEqual([
    ['Hm.'],
    ['Ok'],
    ['run-it'],
    ['command', 'edits', 'line', 'to'],
  ]);
  expect(calls[0].values.map((value) => value.path)).toEqual([
    ['command'],
    ['edits', 0, 'line'],
    ['edits', 0, 'to'],
  ]);
  const [command] = calls[0].values;
  expect(text.slice(command.start, rawOffset(command, 2))).toBe('\\u002el');
});

test.each(SAMPLES)('$id reads the same wherever the text is cut', (dialect, text) => {
  for (let cut = 0; cut <= text.length; cut++) {
    const scanner = new TurnScanner(dialect);
    scanner.push(text.slice(0, cut));
    scanner.push(text.slice(cut));
    scanner.end();
    expect(scanner.result()).toEqual(scanText(dialect, text));
  }
});

test.each(SAMPLES)('$id finds no problem in a call that is merely cut off', (dialect, text) => {
  for (let cut = 0; cut <= text.length; cut++) {
    expect(
      scanText(dialect, text.slice(0, cut)).calls.flatMap((call) => call.problems),
      text.slice(0, cut),
    ).toEqual([]);
  }
});

test('a marker that is talked about opens no call', () => {
  expect(scanText(hermes, '<think>Use <tool_call> tags.</think>Write `<tool_call>` first.').calls).toEqual(
    [],
  );
});

test('a key named __proto__ is a key', () => {
  const [call] = scanText(kimiK2, kimiCall('functions.a:0', '{"__proto__": {"x": 1}}')).calls;
  expect(Object.keys(call.arguments)).toEqual(['__proto__']);
});

test('endless nesting is a problem of the call, not a crash', () => {
  const [call] = scanText(kimiK2, kimiCall('functions.a:0', `{"a": ${'['.repeat(100_000)}`)).calls;
  expect(call.problems).toMatchObject([{ message: expect.stringContaining('limit of 200') }]);
});
