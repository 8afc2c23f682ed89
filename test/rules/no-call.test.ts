/** Replies that seem whole, and lack a call or have one too many. */
import { describe, expect, test } from 'vitest';
import { dialectById } from '../../src/dialects/registry';
import { scanText } from '../../src/dialects/scanner';
import { calling, result } from '../support/runs';
import { toolOf } from '../support/turns';
import { BASH, delivered, turnOf } from './harness';

const MOVE = toolOf('move', { way: { type: 'string', enum: ['up', 'down'] }, steps: { type: 'integer' } });
const ASK = { tools: [BASH, MOVE], messages: [{ role: 'user', content: 'Mend the build' }] };
const AT_WORK = {
  ...ASK,
  messages: [...ASK.messages, calling(['a', 'cat notes']), result('a', 'The options are these:')],
};

function kinds(request, message, usage?, finish = message.tool_calls ? 'tool_calls' : 'stop') {
  const frames = [{ choices: [{ message, finish_reason: finish }], usage }];
  return turnOf({ request, frames }).findings.map(({ kind, cause }) => `${kind} ${cause}`);
}

describe('a reply that ends on a colon', () => {
  test.each([
    [ASK, 'Let me look at the file:\n\n'],
    [ASK, 'It fails.\n\n**Now I run the tests:**'],
    [ASK, '现在运行测试：'],
    [AT_WORK, 'Running tests:'],
    [undefined, 'Let me look at the file:'],
  ])('has stopped before its call: %#', (request, content) => {
    expect(kinds(request, { content })).toEqual(['ends-on-colon unknown']);
  });

  test.each([
    ['a label', ASK, 'Your name:'],
    ['a line of code', ASK, 'def area(r):'],
    ['code in a fence', ASK, '```python\nfor line in lines:'],
    ['a quotation', AT_WORK, 'The options are these:'],
    ['a chat with no tools', { messages: ASK.messages }, 'Let me look at the file:'],
    ['a request that forbids calls', { ...ASK, tool_choice: 'none' }, 'Let me look at the file:'],
  ])('is whole as %s', (_, request, content) => expect(kinds(request, { content })).toEqual([]));

  test('is whole with its call', () => {
    const tool_calls = [delivered('bash', { command: 'make' })];
    expect(kinds(ASK, { content: 'Let me run it:', tool_calls })).toEqual([]);
  });
});

test.each([
  [ASK, { completion_tokens: 90 }, ['little-delivered unknown']],
  [ASK, { completion_tokens: 20 }, []],
  [ASK, { completion_tokens: 90, completion_tokens_details: { reasoning_tokens: 80 } }, []],
  [{ ...ASK, include_reasoning: false }, { completion_tokens: 90 }, []],
])('two words, with the counts %# ', (request, usage, findings) => {
  expect(kinds(request, { content: 'On it.' }, usage)).toEqual(findings);
});

test('a reply that its limit cut off is not whole, whatever the server says', () => {
  const cut = { content: 'The build fails because the' };
  const tool_calls = [delivered('bash', '{"command": "ma')];
  expect(kinds({ ...ASK, max_tokens: 5 }, cut, { completion_tokens: 5 })).toEqual(['limit client']);
  expect(kinds({ ...ASK, max_tokens: 6 }, cut, { completion_tokens: 5 })).toEqual([]);
  expect(kinds({ ...ASK, max_tokens: 5 }, { tool_calls }, { completion_tokens: 5 })[0]).toBe(
    'request-limit client',
  );
});

const callsOf = (...calls) => ({
  tool_calls: calls.map(([name, args], at) => delivered(name, args, `c${at}`)),
});
const [MAKE, LS] = ['make', 'ls'].map((command) => ['bash', { command }]);
const STEP = ['move', { way: 'up', steps: 1 }];

test.each([
  ['the same call twice', ASK, callsOf(LS, MAKE, MAKE), ['duplicate-call unknown']],
  ['a call again after another', ASK, callsOf(MAKE, LS, MAKE), []],
  ['two equal steps', ASK, callsOf(STEP, STEP), []],
  [
    'two calls where one is allowed',
    { ...ASK, parallel_tool_calls: false },
    callsOf(LS, MAKE),
    ['parallel-calls-off server'],
  ],
  [
    "the same in Anthropic's words",
    { ...ASK, tool_choice: { type: 'auto', disable_parallel_tool_use: true } },
    callsOf(LS, MAKE),
    ['parallel-calls-off server'],
  ],
  ['one call where one is allowed', { ...ASK, parallel_tool_calls: false }, callsOf(LS), []],
])('%s', (_, request, message, findings) => expect(kinds(request, message)).toEqual(findings));

test.each([
  ['<tool_response> ,{"path": "a.py', true],
  ['<tool_response>\nAll tests pass\n</tool_response>', true],
  ['<tool_response name="bash">All tests pass', true],
  ['<TOOL_RESPONSE>All tests pass', true],
  ['Results come in `<tool_response>` tags.', false],
  ['The template wraps them in <tool_response> and goes on.', false],
])("%j has a result's marker: %s", (content, has) => {
  expect(kinds(ASK, { content })).toEqual(has ? ['result-marker unknown'] : []);
});

test.each([
  ['<tool_response ,{"x": "a > b', true],
  ['I will look.\n<tool_call', true],
  ['tool_response>\nAll tests pass', true],
  ['Done.\n</tool_response', true],
  ['```xml\n<tool_response\n  id="1">\n```', false],
  ['It holds if count <tool_calls', false],
  ['tool_response is null here.', false],
])('%j has a marker that lost a bracket: %s', (content, has) => {
  expect(kinds(ASK, { content })).toEqual(has ? ['broken-marker unknown'] : []);
});

test.each([
  ['"args": {"path": "a.py"}', 'has `args` in place of `arguments`'],
  ['"path": "a.py"', 'has `path` in place of `arguments`'],
  ['"id": "a1", "type": "function"', undefined],
  ['"why": "to look", "parameters": {"path": "a.py"}', undefined],
])('a call with %s does not pass for one with no arguments', (members, problem) => {
  const { calls } = scanText(
    dialectById('hermes'),
    `<tool_call>\n{"name": "read", ${members}}\n</tool_call>`,
  );
  expect(calls[0].problems[0]?.message).toBe(problem);
});
