import { describe, expect, test } from 'vitest';
import { toolOf } from '../support/turns';
import { BASH, delivered, hermesCall, outline, turnOf } from './harness';

const TOOLS = [
  BASH,
  toolOf('clock', {}),
  toolOf('grep', { pattern: { type: 'string' }, folder: { type: 'string' } }),
];
const asking = (content = 'Is the disk full?', rest = {}) => ({
  tools: TOOLS,
  messages: [{ role: 'user', content }],
  ...rest,
});
const faults = (parts) => turnOf(parts).findings.filter(({ severity }) => severity !== 'note');
const ENVELOPE = '{"name": "bash", "arguments": {"command": "df"}}';

const MARKED = [
  '<function_calls>bash(command="df")</function_calls>',
  '<x:invoke name="bash">\n<x:parameter name="command">df</x:parameter>\n</x:invoke>',
  '<function name="bash"><param name="command">df</param></function>',
  'Checking.<|turn|>bash<|invoke_tool|>{"name":"bash","args":{"command":"df"}}<|done|>',
  `functools[${ENVELOPE}]`,
  `[TOOL_REQUEST]\n${ENVELOPE}\n[END_TOOL_REQUEST]`,
  '```tool_code\nprint(default_api.bash(command="df"))\n```',
  '<function_calls>clock()</function_calls>',
];
const UNMARKED = [
  `Let me check. ${ENVELOPE}`,
  `I will check the disk.\n\n\`\`\`json\n${ENVELOPE}\n\`\`\``,
  `[${ENVELOPE}]`,
  '{"arguments": {"command": "df"}, "name": "bash"}',
  "{'tool': 'bash', 'command': 'df'}",
  'Let me look.\nbash(command="df")',
  'I will look: [bash(command="df")]',
  '我来看看bash(command="df")',
  'bash("df")',
  'Bash(command="df")',
  '{"name": "bash", "id": "abc9", "arguments": {"command": "df"}}',
  'toolscall tool="bash" index="1"argument key="command" type="string"df',
  '<bash>\n<command>df</command>\n</bash>',
  '<bash command="df" />',
  '<|zq|>bash<|zr|>{"command": "df"}<|zs|>',
  'functions.bash:0 {"command": "df"}',
  'call:bash{command:df}',
  'Thought: I need the size.\nAction: bash\nAction Input: {"command": "df"}',
  '<use_tool>\n<tool_name>bash</tool_name>\n<arguments>{"command": "df"}</arguments>\n</use_tool>',
  '{"command": "df", "timeout": 5}',
  '<tool_response> ,{"command": "df"}</tool_call>',
];

describe('an attempt in a form that no family has', () => {
  test.each([...MARKED, ...UNMARKED])('is found in the answer, and no layer is blamed: %j', (content) => {
    const [first] = faults({ request: asking(), message: { content } });
    expect(first).toMatchObject({
      rule: 'unparsed-call',
      cause: 'unknown',
      tool: /clock/.test(content) ? 'clock' : 'bash',
    });
  });

  test.each([...MARKED, ...UNMARKED])('is found in the reasoning: %j', (text) => {
    expect(outline({ request: asking(), message: { content: '', reasoning_content: text } })).toContain(
      'error call-in-reasoning',
    );
  });

  test.each(MARKED)('is found with no request, by its marker: %j', (content) => {
    expect(outline({ message: { content } })).toContain('warning unparsed-call');
  });

  test('is found where the whole answer calls a tool that is not offered', () => {
    expect(outline({ request: asking(), message: { content: ENVELOPE.replace('bash', 'shell') } })).toEqual([
      'warning unparsed-call',
    ]);
  });

  test('points at the name', () => {
    const { text, findings } = turnOf({
      request: asking(),
      message: { content: `With bash.\n${MARKED[0]}` },
    });
    expect(findings[0].range.start).toBe(text.lastIndexOf('bash'));
  });

  test('is a draft where the call or an answer follows', () => {
    const text = 'bash(command="df")';
    const tool_calls = [delivered('bash', { command: 'df' })];
    expect(
      faults({ request: asking(), message: { content: text, reasoning_content: text, tool_calls } }),
    ).toEqual([]);
    expect(faults({ request: asking(), message: { content: 'No.', reasoning_content: text } })).toEqual([]);
  });
});

test.each([
  'The bash tool takes a command: any line that a shell reads.',
  'I used `bash(command="df")` and the disk is half full.',
  'After bash(command="df") returned, nothing was left to do.',
  'I have these tools:\n- bash(command="…")\n- clock()',
  'bash(command: string, timeout: number)',
  'Run this in bash (command: df).',
  `For example:\n\`\`\`json\n${ENVELOPE}\n\`\`\``,
  'Here it is:\n```python\ndef main():\n    bash(command="df")\n```',
  '```bash\ncommand -v df\n```',
  '```bash\ntimeout=5\n```',
  '{"name": "bash", "parameters": {"type": "object", "properties": {"command": {"type": "string"}}}}',
  'Markers such as <|tool_call_begin|> and <|tool_call_argument_begin|> are single tokens.',
  '```js\nfunction bash(command = "") {\n  return 1;\n}\n```',
  '```python\nbash(command="df")\nfor line in out: pass\n```',
  '<Tooltip>Click(x=1)</Tooltip>',
  'Use <grep>\n<form><input name="pattern"></form></grep>',
  'OLMo puts <function_calls> before bash and its arguments.',
  'Add <Button action={save}>clock</Button> to the page.',
])('talk stays clean: %j', (content) => {
  expect(faults({ request: asking(), message: { content } })).toEqual([]);
  expect(faults({ message: { content } })).toEqual([]);
});

test.each(['1.', '-'])('calls that are listed with %j are lost calls, unless they are examples', (mark) => {
  const outlineAfter = (words) =>
    outline({ request: asking(), message: { content: `${words}\n${mark} ${ENVELOPE}` } });
  expect(outlineAfter('Here are the function calls:')).toEqual(['warning unparsed-call']);
  expect(outlineAfter('For example:')).toEqual([]);
});

test('code that the user asked for stays clean', () => {
  const message = { content: '```python\nbash(command="df")\n```' };
  expect(faults({ request: asking('Write the Python code that checks the disk.'), message })).toEqual([]);
  expect(outline({ request: asking(), message })).toEqual(['warning unparsed-call']);
});

test.each([
  ['Write a script that checks the disk.', ENVELOPE, ['warning unparsed-call']],
  ['What does a call to bash look like?', ENVELOPE, []],
  ['Is the disk full?', hermesCall('bash', { command: 'df' }), ['error unparsed-call']],
  ['Show me how you call a tool.', hermesCall('bash', { command: 'df' }), []],
])('after %j, a code block with %j gives %j', (question, call, expected) => {
  const content = `Here it is:\n\`\`\`\n${call}\n\`\`\``;
  expect(outline({ request: asking(question), message: { content } })).toEqual(expected);
});

describe('blame', () => {
  const sound = hermesCall('bash', { command: 'df' });
  const causes = (parts) => faults(parts).map(({ cause }) => cause);
  const glm = { type: 'server', flavor: 'unknown', template: '<arg_key>' };

  test('a parser that passes a sound call on as text is guilty', () => {
    expect(causes({ request: asking(), message: { content: sound } })).toEqual(['parser']);
  });

  test.each([
    ['has no markers', ENVELOPE, []],
    ["is bare, as only other models' calls are", '[bash(command="df")]', []],
    ['lacks a required argument', hermesCall('bash', { timeout: 1 }), []],
    ["is in another family's form", sound, [glm]],
    ['is a stray marker', 'Done.</tool_call>', []],
  ])('it is not, where the text %s', (_, content, records) => {
    const found = causes({ request: asking(), message: { content }, records });
    expect(found).toContain('unknown');
    expect(found).not.toContain('parser');
  });

  test.each([sound, MARKED[0]])('under tool_choice none, neither is the client: %j', (content) => {
    const found = faults({ request: asking('Hi', { tool_choice: 'none' }), message: { content } });
    expect(found).toMatchObject([{ rule: 'unparsed-call', kind: 'forbidden', cause: 'unknown' }]);
  });
});

test('a delivered value that swallowed the next argument is reported', () => {
  const call = delivered('grep', { pattern: 'total\n<parameter=folder>\nsrc' });
  expect(outline({ request: asking(), message: { tool_calls: [call] } })).toContain('error leaked-marker');
});

test.each([
  ['{"command": "df}', 'error invalid-json'],
  ['{"command": "f() { df; }', 'error truncated-call'],
])('the open string in %j is an %s', (text, expected) => {
  expect(outline({ request: asking(), message: { tool_calls: [delivered('bash', text)] } })[0]).toBe(
    expected,
  );
});

test.each([
  ['bash', []],
  ['shell__bash', []],
  ['shell', ['error unknown-tool']],
])('with bash in the namespace shell, a call to %s gives %j', (name, expected) => {
  const request = { tools: [{ type: 'namespace', name: 'shell', tools: [BASH] }] };
  expect(outline({ request, message: { tool_calls: [delivered(name, { command: 'df' })] } })).toEqual(
    expected,
  );
});
