import { expect, test } from 'vitest';
import { parseRequest } from '../../src/apis/conversation';
import { asWritten, readToolResult } from '../../src/apis/tool-result';

const codex = (state, output) =>
  `Chunk ID: 1a\nWall time: 0.1 seconds\n${state}\nOriginal token count: 6\nOutput:\n${output}`;
const qwen = (code, output) =>
  `Command: make\nDirectory: (root)\nOutput: ${output}\nError: (none)\nExit Code: ${code}\nSignal: 0\nProcess Group PGID: 7`;

test.each([
  ['Claude Code', 'Exit code 3\nnpm ERR! x', 3, 'npm ERR! x'],
  ['Codex', codex('Process exited with code 3', 'npm ERR! x'), 3, 'npm ERR! x'],
  ['Codex, over a log', codex('Process exited with code 0', 'exit code 1'), 0, 'exit code 1'],
  ['Codex, still running', codex('Process running with session ID 4', 'exit code 1'), null, 'exit code 1'],
  [
    "Codex's patch",
    'Wall time: 0 seconds\nOutput:\nExit code: 0\nWall time: 0 seconds\nOutput:\nDone',
    0,
    'Done',
  ],
  ['an early Codex', '{"output":"No","metadata":{"exit_code":2}}', 2, 'No'],
  ['pi', 'npm ERR! x\n\n\nCommand exited with code 3', 3, 'npm ERR! x'],
  ['Qwen Code', qwen(3, 'npm ERR! x'), 3, 'npm ERR! x'],
  ['Qwen Code, over a log', qwen(0, qwen(1, 'x')), 0, qwen(1, 'x')],
  ['Qwen Code, after a signal', qwen('(none)', 'x'), null, 'x'],
  ['OpenHands', 'ok\r\n[Command finished with exit code 0]\r\n', 0, 'ok'],
  ['a script', 'AssertionError\nexit code 1', 1, 'AssertionError'],
  ['a killed process', 'Command failed with exit code -9.\nx', -9, 'x'],
])('an exit code as %s gives it', (_, text, exitCode, output) => {
  const read = readToolResult(text);
  expect({ ...read, output: read.output.trim() }).toEqual({
    exitCode,
    output,
    failed: exitCode === null ? null : exitCode !== 0,
    refused: false,
  });
});

test.each([
  'npm ERR! missing script',
  'Error: invalid coupons are not found',
  'ci.log:7: exit code 1',
  'a\nexit code 1\nb',
  'set -e\nexit 1',
  'def main():\n    return 1',
  'Tool hammer not found in the shed',
  '',
])('words alone do not decide: %j', (text) => expect(readToolResult(text).failed).toBeNull());

test.each([
  '<tool_use_error>Error: No such tool available: fly</tool_use_error>',
  'unsupported call: fly',
  'failed to parse function arguments: missing field `cmd`',
  'Tool fly not found',
  'Validation failed for tool "bash":\n  - command: missing',
  'The arguments provided to the tool are invalid: x',
  'The bash tool was called with invalid arguments: x',
  'Tool "fly" not found in registry. Use another.',
  "params must have required property 'command'",
  "The tool execution failed with the following error:\n<error>\nMissing value for required parameter 'path'.\n</error>",
])('a refusal: %j', (text) => {
  expect(readToolResult(text)).toMatchObject({ failed: true, refused: true });
  expect(readToolResult(text, false)).toMatchObject({ failed: false, refused: false });
  expect(readToolResult(codex('Process exited with code 0', text))).toMatchObject({
    failed: false,
    refused: false,
  });
});

test("Anthropic's flag outweighs the text", () => {
  const flags = [true, false, undefined];
  const content = flags.map((is_error) => ({
    type: 'tool_result',
    content: is_error ? 'ok' : 'Error: no',
    is_error,
  }));
  const { messages } = parseRequest({ messages: [{ role: 'user', content }] });
  expect(messages.map(({ failed }) => failed)).toEqual([true, false, null]);
});

test.each([
  ['Bash', { __unparsedToolInput: { raw: '{"a": oops}' } }, 'Bash', '{"a": oops}'],
  [
    'invalid',
    { tool: 'bash', error: 'JSON parsing failed: Text: {"a": oops}.\nError message: x.' },
    'bash',
    '{"a": oops}',
  ],
  ['invalid', { tool: 'fly', error: "Model tried to call unavailable tool 'fly'." }, 'fly', '{}'],
  ['invalid', { id: 1 }, 'invalid', '{"id":1}'],
])("what %s's stand-in stands for", (name, values, meant, text) => {
  expect(asWritten({ id: 'a', name, arguments: JSON.stringify(values) })).toEqual({
    id: 'a',
    name: meant,
    arguments: text,
  });
});
