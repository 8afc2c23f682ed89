import { describe, expect, test } from 'vitest';
import { textOf, toolOf } from '../support/turns';
import { BASH, delivered, hermesCall, outline, turnOf } from './harness';

const request = { tools: [BASH] };
const LS = { command: 'ls' };
const sent = (...calls) => ({ tool_calls: calls });

describe('a call that did not reach the client whole', () => {
  test.each([
    [
      'left in the answer',
      { request, message: { content: hermesCall('bash', LS) } },
      ['error unparsed-call'],
    ],
    [
      'dropped',
      {
        request,
        raw: hermesCall('bash', LS) + hermesCall('bash', { command: 'pwd' }),
        message: sent(delivered('bash', LS)),
      },
      ['error unparsed-call'],
    ],
    [
      'with no markers',
      { request, message: { content: '```json\n{"name": "bash", "arguments": {}}\n```' } },
      ['warning unparsed-call'],
    ],
    [
      'for a client that parses it',
      { request: {}, message: { content: hermesCall('bash', LS) } },
      ['note unparsed-call'],
    ],
    [
      'an example in a code block',
      { request, message: { content: `Like so:\n\`\`\`\n${hermesCall('tool', {})}\n\`\`\`` } },
      [],
    ],
    [
      'left in an answer that claims a call',
      { request, message: { content: hermesCall('bash', LS) }, finish: 'tool_calls' },
      ['error unparsed-call', '> warning stream-protocol'],
    ],
    [
      'inside reasoning',
      { request, message: { reasoning_content: hermesCall('bash', LS), content: '' } },
      ['error call-in-reasoning'],
    ],
    [
      'drafted, then made',
      { raw: `<think>${hermesCall('bash', LS)}</think>${hermesCall('bash', LS)}` },
      ['note call-in-reasoning'],
    ],
    [
      'cut by the limit',
      { request, message: sent(delivered('bash', '{"command": "l')), finish: 'length' },
      ['error truncated-call'],
    ],
    [
      'cut, and called finished',
      { request, message: sent(delivered('bash', '{"command": "ls"')) },
      ['error truncated-call', '> error invalid-json'],
    ],
    ['still being written', { raw: '<tool_call>\n{"name": "bash", "arguments": {"comm', end: null }, []],
    ['with a broken header', { raw: '<|tool_call_begin|>functions.bash\n<path>' }, ['error malformed-call']],
  ])('%s', (_, parts, expected) => expect(outline(parts)).toEqual(expected));
});

describe('a call that reached it wrong', () => {
  test.each([
    ['a sound one', delivered('bash', { command: 'ls', timeout: 3 }), []],
    ['invalid JSON', delivered('bash', '{"command": "ls",}'), ['error invalid-json']],
    ['a key twice', delivered('bash', '{"command": "ls", "command": "pwd"}'), ['warning duplicate-key']],
    [
      'arguments in a string',
      delivered('bash', JSON.stringify(JSON.stringify(LS))),
      ['error double-encoded'],
    ],
    ['a number in a string', delivered('bash', { command: 'ls', timeout: '3' }), ['error schema-violation']],
    ['another tool', delivered('shell', LS), ['error unknown-tool']],
    [
      'a marker in the name',
      delivered('bash<|channel|>commentary', LS),
      ['error leaked-marker', '> error unknown-tool'],
    ],
    [
      'a swallowed argument',
      delivered('bash', { command: 'ls</parameter>\n<parameter=timeout>\n3' }),
      ['error leaked-marker'],
    ],
    ['a search for a marker', delivered('bash', { command: "grep -r '<|im_end|>' ." }), []],
    ['XML in a command', delivered('bash', { command: 'echo <parameter>a</parameter>' }), []],
  ])('%s', (_, call, expected) => expect(outline({ request, message: sent(call) })).toEqual(expected));

  test('a list in a string is one finding, and JSON for a string is none', () => {
    const tools = [toolOf('save', { tags: { type: 'array' }, content: { type: 'string' } })];
    const turn = turnOf({
      request: { tools },
      message: sent(delivered('save', { tags: '["a"]', content: '["a"]' })),
    });
    expect(turn.findings.filter(({ under }) => !under)).toMatchObject([
      { rule: 'double-encoded', argument: 'tags' },
    ]);
  });

  test('the nearest tool is offered', () => {
    expect(turnOf({ request, message: sent(delivered('functions.bash', LS)) }).findings[0].meant).toBe(
      'bash',
    );
  });
});

describe('schemas', () => {
  const check = (parameters, args) =>
    turnOf({
      request: { tools: [{ type: 'function', function: { name: 't', parameters } }] },
      message: sent(delivered('t', args)),
    });

  test('a nested fault is marked at its value', () => {
    const edit = { type: 'object', properties: { mode: { enum: ['add', 'cut'] } } };
    const turn = check(
      { properties: { edits: { items: { $ref: '#/$defs/edit' } } }, $defs: { edit } },
      { edits: [{ mode: 'add' }, { mode: 'zap' }] },
    );
    expect(turn.findings).toMatchObject([{ rule: 'schema-violation', argument: 'edits[1].mode' }]);
    expect(textOf(turn, turn.findings[0].range)).toBe('zap');
  });

  test.each([
    ['an unknown type', { properties: { a: { type: 'dict' } } }],
    ['a reference to elsewhere', { properties: { a: { $ref: 'other.json' } } }],
    ['an endless reference', { $ref: '#' }],
  ])('%s is a note', (_, schema) => {
    expect(check(schema, { a: 1 }).findings).toMatchObject([{ rule: 'schema-violation', severity: 'note' }]);
  });

  test('patterns hold, and an explosive one ends', () => {
    const schema = {
      $schema: 'https://json-schema.org/draft/2020-12/schema',
      properties: { a: { pattern: '^(a+)+$' } },
    };
    expect(check(schema, { a: 'aaa' }).findings).toEqual([]);
    expect(check(schema, { a: `${'a'.repeat(60)}b` }).findings).toMatchObject([{ severity: 'error' }]);
  });
});

describe('parser-mismatch', () => {
  const compare = (written, got) =>
    turnOf({ request, raw: hermesCall('bash', written), message: sent(delivered('bash', got)) }).findings;

  test('layout and escapes are no difference', () => {
    expect(
      compare('{ "timeout" : 3.0, "command": "echo \\u00e9"}', '{"command":"echo é","timeout":3}'),
    ).toEqual([]);
  });

  test('a changed value is the headline over what it breaks', () => {
    expect(compare({ command: 'ls', timeout: 3 }, { command: 'ls', timeout: '3' })).toMatchObject([
      { rule: 'parser-mismatch', cause: 'parser', argument: 'timeout', under: null },
      { rule: 'schema-violation', under: expect.any(String) },
    ]);
  });

  test('a lost argument and an added one', () => {
    expect(compare({ command: 'ls', timeout: 3 }, LS)[0].message).toContain('the client got nothing');
    expect(compare(LS, { command: 'ls', timeout: 3 })[0].message).toContain('which the model did not write');
  });
});

describe("the user's say", () => {
  const parts = { request, message: sent(delivered('bash', { command: '.git status', timeout: 'x' })) };

  test('a rule can be switched off', () => {
    expect(outline(parts, { disabledRules: ['schema-violation'] })).toEqual(['error anomalous-prefix']);
  });

  test('a dismissal holds for its tool and argument only', () => {
    const dismissal = { rule: 'anomalous-prefix', tool: 'bash', argument: 'command' };
    expect(outline(parts, { dismissed: [dismissal] })).toEqual(['error schema-violation']);
    expect(outline(parts, { dismissed: [{ ...dismissal, tool: 'sh' }] })).toHaveLength(2);
  });
});

const kimi = (header) =>
  `<|tool_calls_section_begin|><|tool_call_begin|>${header}<|tool_call_argument_begin|>{}<|tool_call_end|>`;
const parsed = (name, args) => ({ message: sent(delivered(name, args)) });

test.each([
  ['an ID in place of a header', { raw: kimi('call_abc123') }, ['error malformed-call']],
  [
    'a section with no call',
    { raw: '<|tool_calls_section_begin|><|tool_calls_section_end|>' },
    ['warning malformed-call'],
  ],
  [
    'a second channel',
    { raw: '<|channel|>commentary to=functions.bash<|channel|>commentary<|message|>{}' },
    ['error malformed-call'],
  ],
  ['no name', parsed('', {}), ['error malformed-call']],
  ['null for arguments', parsed('t', 'null'), ['error invalid-json']],
  ['a marker in a key', parsed('t', { 'path</arg_key>': 'a' }), ['error leaked-marker']],
  [
    'a file that is escaped twice',
    parsed('t', { content: String.raw`import os\nos.sync()\nexit()\n` }),
    ['warning double-encoded'],
  ],
  ['a line of code with escapes', parsed('t', { content: String.raw`print("a\nb\nc\n")` }), []],
  [
    'a prompt in a file',
    parsed('t', { content: '<|im_start|>user\nhi<|im_end|>\n<|im_start|>assistant' }),
    [],
  ],
  ['raw reasoning that has not ended', { raw: '<think>Let me see' }, []],
])('%s', (_, parts, expected) => expect(outline(parts)).toEqual(expected));
