import { expect, test } from 'vitest';
import { analyseRecords } from '../../src/analysis/analyse';
import { END, requestRecord, responseWith, toolOf } from '../support/turns';

const read = (text, ...before) => analyseRecords([...before, { type: 'text', text }, END]);
const callsOf = (turn) => turn.calls.map((call) => [call.name, call.arguments]);
const problemsOf = (turn) => turn.calls.flatMap((call) => call.problems.map(({ kind }) => kind));
const server = (template) => ({ type: 'server', flavor: 'unknown', template });
const offering = (properties) => requestRecord({ messages: [], tools: [toolOf('run', properties)] });

const ARGS = '{"cmd": "ls"}';
const ENVELOPE = `{"name": "run", "arguments": ${ARGS}}`;
const KIMI_CALL = `functions.run:19<|tool_call_argument_begin|>${ARGS}<|tool_call_end|>`;
const KIMI = `<|tool_calls_section_begin|><|tool_call_begin|>${KIMI_CALL}<|tool_calls_section_end|>`;
const R1_CALL = `<｜tool▁call▁begin｜>function<｜tool▁sep｜>run\n\`\`\`json\n${ARGS}\`\`\`<｜tool▁call▁end｜>`;
const HERMES_SERVER = server(String.raw`{{ '<tool_call>\n{\"name\": \"' + call.name }}`);
const qwen = (value, key = 'cmd') =>
  `<tool_call>\n<function=run>\n<parameter=${key}>\n${value}\n</parameter>\n</function>\n</tool_call>`;

test.each([
  ['kimi-k2', KIMI.replaceAll('calls_section', 'call_section')],
  ['kimi-k2', KIMI.replace(/<\|\w+\|>/g, ' $& ')],
  ['kimi-k2', KIMI.replace('functions.run:19', 'functions_run_19')],
  ['kimi-k2', `${KIMI}<|tool_calls_section_end|>`],
  ['kimi-k2', KIMI.replace('<|tool_call_begin|>', ''), 'malformed'],
  ['hermes', `<tool_call>{"arguments": ${ARGS}, "name": "run"}`],
  ['hermes', `Here: <tools>\n${ENVELOPE}\n</tools>`],
  ['qwen3-xml', qwen('ls').replace('\n</tool_call>', '')],
  ['qwen3-xml', qwen('ls').replace('ls\n', 'ls')],
  ['qwen3-xml', qwen('ls').replaceAll('\n', '')],
  ['qwen3-xml', qwen('ls').replaceAll('\n', '\r\n')],
  ['qwen3-xml', qwen('ls').replace('<tool_call>\n', 'Sure.\n'), 'malformed'],
  ['qwen3-xml', qwen('ls\n</parameter>'), 'malformed'],
  ['qwen3-xml', qwen('ls').replace('\n</parameter>', ''), 'malformed'],
  ['glm', '<tool_call>run<arg_key>cmd</arg_key><arg_value>ls</arg_value></tool_call>Done.'],
  ['glm', '<tool_call>run<arg_key>cmd</arg_key><arg_value>ls</arg_value>'],
  ['deepseek-r1', `<｜tool calls begin｜>${R1_CALL}`],
  ['deepseek-r1', String.raw`<｜tool\_calls\_begin｜>${R1_CALL}`],
  [
    'deepseek-dsml',
    '<｜DSML｜invoke name="run">\n<｜DSML｜parameter name="cmd" string="true">ls</｜DSML｜parameter>\n</｜DSML｜invoke>',
    'malformed',
  ],
  ['llama3', `{"type": "function", "name": "run", "parameters": ${ARGS}}`],
  ['llama3', `<|python_tag|>{"name": "run", "parameters": ${ARGS}}<|eom_id|>`],
  ['llama3', '<|python_tag|>run.call(cmd="ls")<|eom_id|>'],
  ['mistral-args', `[TOOL_CALLS]run[CALL_ID]a1b2c3d40[ARGS]${ARGS}`],
  ['mistral-nemo', `[TOOL_CALLS] [${ENVELOPE}`],
  ['mistral-nemo', `[TOOL_CALLS][${ENVELOPE}}]</s>`, 'invalid-json'],
  ['harmony', ` to=functions.run<|channel|>commentary json<|message|>${ARGS}`],
  [
    'harmony',
    `<|channel|>commentary<|message|>Wait.<|end|><|start|>assistant<|channel|>analysis to=functions.run<|message|>${ARGS}`,
  ],
  ['gemma4', '<|tool_call>call:run{cmd:"ls"}<tool_call|>', 'malformed'],
  ['gemma4', '<|tool_call>call:run{cmd:ls<|"|>}<tool_call|>', 'malformed'],
  ['gemma4', '<|tool_call>call:run{cmd:<|"|>ls}<tool_call|>', 'malformed'],
  ['lfm2', '[run(cmd="ls")]'],
  ['mistral-args', `[TOOL_CALLS]run${ARGS}`],
  ['gigachat', `<|message_sep|>\n\nfunction call<|role_sep|>\n${ENVELOPE}`],
  ['llama4', `<|python_start|>Let me see.<|python_end|>{"name": "run", "parameters": ${ARGS}}<|eot|>`],
  [
    'llama4',
    `<|python_start|>{"type": "function", "name": "run", "parameters": ${ARGS}}<|python_end|><|eom|>`,
  ],
  [
    'command-r-plus',
    `Plan: list.\nAction: \`\`\`json\n[\n  {\n    "tool_name": "run",\n    "parameters": ${ARGS}\n  }\n]\n\`\`\``,
  ],
  ['functionary', `Let me see.<function=run>${ARGS}</function><|eom_id|>`],
  [
    'kimi-k3',
    `<|open|>tools<|sep|><|open|>call tool="run" index="1"<|sep|><|open|>json type="object"<|sep|>${ARGS}<|close|>json<|sep|><|close|>call<|sep|>`,
  ],
  ['granite', `<|tool_call|>[${ENVELOPE}]<|end_of_text|>`],
])('%s reads %j', (dialect, text, ...problems) => {
  const turn = read(text);
  expect([turn.dialect, callsOf(turn), problemsOf(turn)]).toEqual([
    dialect,
    [['run', { cmd: 'ls' }]],
    problems,
  ]);
  expect(turn.spans.filter(({ kind }) => kind === 'reasoning')).toEqual([]);
});

test.each([
  [`<think>Try ${KIMI}</think>`, true],
  [`Try ${KIMI}</think>`, true],
  [`Try it.</think>${KIMI}`, false],
])('Kimi K2 knows whether the call in %j is inside the reasoning', (text, inReasoning) => {
  expect(read(text).calls).toMatchObject([{ id: 'functions.run:19', inReasoning }]);
});

test.each([
  'Done.<|im_end|>',
  '{"name": "Ada", "age": 36}',
  '{"name": "run", "parameters": {"type": "object", "properties": {}}}',
  `For example: {"name": "run", "parameters": ${ARGS}}`,
  '[see(below)](https://example.org)',
])('%j is plain content', (text) => {
  expect(read(text)).toMatchObject({ dialect: 'openai', calls: [], spans: [{ kind: 'content' }] });
});

test('a call with no marker counts only at the start, and to a tool on offer', () => {
  const fenced = `\`\`\`json\n${ENVELOPE}\n\`\`\``;
  for (const text of [ENVELOPE, fenced, `<response>${ENVELOPE}</response>`]) {
    const turn = read(text, offering({}), HERMES_SERVER);
    expect([callsOf(turn), problemsOf(turn)]).toEqual([[['run', { cmd: 'ls' }]], []]);
  }
  for (const text of [`Like so:\n${fenced}`, ENVELOPE.replace('run', 'other'), 'Use <tool_call> tags.']) {
    expect(read(text, offering({}), HERMES_SERVER).calls).toEqual([]);
  }
});

test.each([
  ['30', 'n', { type: 'string' }, '30'],
  ['30', 'n', { anyOf: [{ type: 'integer' }, { type: 'null' }] }, 30],
  ['True', 'n', { type: 'boolean' }, true],
  ['many', 'n', { type: 'integer' }, 'many'],
  ['{"a": 1}', 'n', { type: 'string' }, '{"a": 1}'],
  ['30', 'n', undefined, 30],
  ['1.10', 'version', undefined, '1.10'],
  ['["a"]', 'paths', undefined, ['a']],
  ['{"a": 1}', 'fileContent', undefined, '{"a": 1}'],
  ['\n  x\n', 'n', undefined, '\n  x\n'],
  ['<parameter id="1">2</parameter>', 'n', undefined, '<parameter id="1">2</parameter>'],
  [`Write:\n${qwen('ls')}\nand stop.`, 'n', undefined, `Write:\n${qwen('ls')}\nand stop.`],
])('the bare value %j of %s under %j is %j', (text, key, schema, value) => {
  const turn = read(qwen(text, key), offering({ [key]: schema }));
  expect([callsOf(turn), problemsOf(turn)]).toEqual([[['run', { [key]: value }]], []]);
});

test.each([';', ' ; ', ';\n', ', '])('Llama calls joined by %j are all read', (joint) => {
  expect(read(`<|python_tag|>${[ENVELOPE, ENVELOPE, ENVELOPE].join(joint)}`).calls).toHaveLength(3);
});

test.each([
  qwen('ls\n<parameter=dir>\nsrc'),
  '<tool_call>run<arg_key>cmd</arg_key><arg_value>ls<arg_key>dir</arg_key><arg_value>src</arg_value></tool_call>',
  '<minimax:tool_call><invoke name="run"><parameter name="cmd">ls\n<parameter name="dir">src</parameter></invoke>',
])('a value that swallows the next argument is a problem, if the tool has that argument: %j', (text) => {
  expect(problemsOf(read(text))).toEqual(['malformed']);
  expect(problemsOf(read(text, offering({ cmd: {}, dir: {} })))).toEqual(['malformed']);
  expect(problemsOf(read(text, offering({ cmd: {} })))).toEqual([]);
});

test('a call with no marker counts right after the reasoning', () => {
  expect(callsOf(read(`<think>${'Hm. '.repeat(99)}</think>\n[run(cmd="ls")]`))).toEqual([
    ['run', { cmd: 'ls' }],
  ]);
});

test('MiniMax M3 nests with no schema, and must close the tag that it opened', () => {
  const m3 = (tags) =>
    `<tool_call><invoke name="run">${tags}</invoke></tool_call>`.replaceAll('<', ']<]minimax[>[<');
  expect(callsOf(read(m3('<jobs><item><n>2</n></item><item>a</item></jobs>')))).toEqual([
    ['run', { jobs: [{ n: 2 }, 'a'] }],
  ]);
  for (const tags of ['<cmd>ls</dir>', 'ls</cmd>', '<cmd>ls<dir>src</dir>'])
    expect(problemsOf(read(m3(tags)))).toEqual(['malformed']);
});

test('values inside a bare list have their own paths and places', () => {
  const turn = read(qwen('["a", {"to": "b"}]', 'paths'));
  expect(turn.calls[0].values.map(({ path, start, end }) => [path, turn.text.slice(start, end)])).toEqual([
    [['paths', 0], 'a'],
    [['paths', 1, 'to'], 'b'],
  ]);
});

test("the text overrules the template's family only with a call of its own", () => {
  expect(read(qwen('ls'), HERMES_SERVER).dialect).toBe('qwen3-xml');
  expect(read(`Kimi writes:\n\`\`\`\n${KIMI}\n\`\`\``, HERMES_SERVER).dialect).toBe('hermes');
  expect(read('Kimi has <|tool_call_begin|> there.', HERMES_SERVER).dialect).toBe('hermes');
  const call = {
    id: 'c',
    type: 'function',
    function: { name: 'run', arguments: JSON.stringify({ cmd: KIMI }) },
  };
  const frame = { type: 'frame', json: responseWith({ content: KIMI, tool_calls: [call] }) };
  expect(analyseRecords([HERMES_SERVER, frame, END]).dialect).toBe('hermes');
});

test('the override wins over everything', () => {
  expect(analyseRecords([{ type: 'text', text: KIMI }, END], { dialect: 'glm' })).toMatchObject({
    dialect: 'glm',
    calls: [],
  });
});

test("the server's own end token is no stray text after a call", () => {
  const turn = read(`<tool_call>${ENVELOPE}<eos>`, { ...HERMES_SERVER, eosToken: '<eos>' });
  expect([callsOf(turn), problemsOf(turn)]).toEqual([[['run', { cmd: 'ls' }]], []]);
});

test('a prompt that has opened the reasoning puts a call inside it, with no closer to show that', () => {
  const prompt = { type: 'prompt', text: '<|im_middle|><think>' };
  expect(read(`Try ${KIMI}`, prompt).calls).toMatchObject([{ inReasoning: true }]);
});

test('a prompt that has closed the reasoning keeps a call out of it, though a stray closer follows', () => {
  const prompt = { type: 'prompt', text: '<|im_middle|><think>\n\n</think>\n' };
  expect(read(`${KIMI}</think>Done.`, prompt).calls).toMatchObject([{ inReasoning: false }]);
  expect(read(`${KIMI}</think>Done.`).calls).toMatchObject([{ inReasoning: true }]);
});

test('a missing opener is no fault where the client got the call', () => {
  const call = { id: 'c', type: 'function', function: { name: 'run', arguments: ARGS } };
  const frame = { type: 'frame', json: responseWith({ tool_calls: [call] }) };
  const turn = read(qwen('ls').replace('<tool_call>\n', ''), frame);
  expect([turn.dialect, callsOf(turn), problemsOf(turn)]).toEqual([
    'qwen3-xml',
    [['run', { cmd: 'ls' }]],
    [],
  ]);
});
