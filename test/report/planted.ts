/** Turns with a word of its own in every string. None has a form that redaction would know. */
import { expect } from 'vitest';

export const PLANTED = /zq[a-z]{3}vx/gi;
let count = 0;

/** Letters only, and no word of any language. */
export function word() {
  const letters = [676, 26, 1].map((unit) => String.fromCharCode(97 + (Math.floor(count / unit) % 26)));
  count++;
  return `zq${letters.join('')}vx`;
}

export const prose = () => `Log in as ${word()} at ${word()}.example.net, and read the ${word()} file.`;

/** Adds a planted field to every object but the maps of a schema, whose keys are the names of arguments. */
function withUnknownFields(value, key = '') {
  if (Array.isArray(value)) return value.map((item) => withUnknownFields(item));
  if (typeof value !== 'object' || value === null) return value;
  const members = Object.entries(value).map(([name, inner]) => [name, withUnknownFields(inner, name)]);
  return { ...Object.fromEntries(members), ...(key !== 'properties' && { [word()]: word() }) };
}

function schema() {
  const definition = word();
  return {
    type: 'object',
    title: word(),
    properties: {
      command: { type: 'string', description: prose(), default: word(), examples: [word()] },
      mode: { type: 'string', enum: [word(), word()], format: word() },
      env: { type: 'object', patternProperties: { [word()]: {} }, default: { properties: { [word()]: 1 } } },
      pin: { anyOf: [{ const: word() }, { const: 48291377 }, { pattern: `^${word()}$`, minimum: 48291377 }] },
      more: { $ref: `#/$defs/${definition}` },
      [`${word()} ${word()}`]: { type: word() },
    },
    required: ['command'],
    $defs: { [definition]: { type: 'string', $comment: word() } },
  };
}

const input = () => ({ command: prose(), env: { [word()]: word() }, pin: 48291377, [word()]: [word()] });
const image = () => `data:image/png;base64,${word()}`;
const chatTools = () => [
  { type: 'function', function: { name: 'bash', description: prose(), parameters: schema() } },
];
const format = () => ({ type: 'object', properties: { [word()]: { enum: [word()] } } });
const sampler = () => ({
  temperature: 0.3,
  stop: [word(), '<|im_end|>'],
  logit_bias: { [word()]: -5, 48291377: 2 },
  samplers: ['top_k', word()],
  dry_sequence_breakers: [word()],
  grammar: `root ::= "${word()}"`,
  seed: word(),
});
const common = () => ({
  model: `/srv/${word()}/models/kimi.gguf`,
  user: word(),
  metadata: { [word()]: word() },
  chat_template_kwargs: { enable_thinking: true, [word()]: word() },
});
const rawPrompt = () =>
  `<|im_system|>system<|im_middle|>${prose()}<|im_end|><${word()}>${word()}<|${word()}|>`;

const BODIES = {
  '/v1/chat/completions': (id) => ({
    ...sampler(),
    tools: chatTools(),
    tool_choice: { type: 'function', function: { name: 'bash' } },
    response_format: {
      type: 'json_schema',
      json_schema: { name: word(), description: word(), schema: format() },
    },
    prediction: { content: prose() },
    messages: [
      { role: 'system', content: prose() },
      { role: word(), name: word(), content: [{ type: word(), text: prose() }, word()] },
      { role: 'user', content: [{ type: 'image_url', image_url: { url: image(), detail: word() } }] },
      {
        role: 'assistant',
        reasoning_content: prose(),
        tool_calls: [
          { id, type: 'function', function: { name: 'bash', arguments: JSON.stringify(input()) } },
        ],
      },
      { role: 'tool', tool_call_id: id, name: 'bash', content: prose() },
      { role: 'user', content: prose() },
    ],
  }),
  '/v1/messages': (id) => ({
    max_tokens: 99,
    stop_sequences: [word()],
    system: [{ type: 'text', text: prose(), cache_control: { type: 'ephemeral' } }],
    tools: [{ name: 'bash', description: prose(), input_schema: schema() }],
    messages: [
      {
        role: 'user',
        content: [
          { type: 'text', text: prose() },
          { type: 'document', source: { data: word() }, title: word() },
        ],
      },
      {
        role: 'assistant',
        content: [
          { type: 'thinking', thinking: prose(), signature: word() },
          { type: 'tool_use', id, name: 'bash', input: { ...input(), name: word(), type: word() } },
        ],
      },
      {
        role: 'user',
        content: [{ type: 'tool_result', tool_use_id: id, content: [{ type: 'text', text: prose() }] }],
      },
    ],
  }),
  '/v1/responses': (id) => ({
    instructions: prose(),
    previous_response_id: word(),
    reasoning: { effort: word(), summary: 'auto' },
    text: { format: { type: 'json_schema', name: word(), schema: format() } },
    tools: [
      { type: 'function', name: 'bash', description: prose(), parameters: schema() },
      { type: 'mcp', server_url: word() },
    ],
    input: [
      { type: 'message', role: 'user', content: [{ type: 'input_text', text: prose() }] },
      {
        type: 'reasoning',
        id: word(),
        summary: [{ type: 'summary_text', text: prose() }],
        encrypted_content: word(),
      },
      { type: 'function_call', call_id: id, name: 'bash', arguments: `{"command": ${word()}` },
      { type: 'function_call_output', call_id: id, output: prose() },
    ],
  }),
  '/api/chat': () => ({
    options: sampler(),
    format: format(),
    keep_alive: word(),
    tools: chatTools(),
    messages: [
      { role: 'user', content: prose(), images: [word()] },
      {
        role: 'assistant',
        thinking: prose(),
        tool_calls: [{ function: { name: 'bash', arguments: input() } }],
      },
      { role: 'tool', tool_name: 'bash', content: prose() },
    ],
  }),
  '/api/generate': () => ({
    options: sampler(),
    prompt: prose(),
    system: prose(),
    suffix: word(),
    template: word(),
    context: [48291377],
  }),
  '/completion': () => ({
    ...sampler(),
    prompt: rawPrompt(),
    json_schema: format(),
    grammar_triggers: [{ value: word() }],
  }),
  '/v1/completions': () => ({ ...sampler(), prompt: [48291377, word()], suffix: word() }),
};

export const ROUTES = Object.keys(BODIES);
export const plantedBody = (route) => withUnknownFields({ ...common(), ...BODIES[route](word()) });

/** The value at fault starts with `.git checkout -f`, which is the only text of the reply that may be public. */
export const plantedArguments = () => ({
  command: `.git checkout -f ${word()} && ${prose()}`,
  mode: word(),
  env: { [word()]: 48291377 },
});

/** A whole reply in the route's own form. */
export function plantedReply(route) {
  const [values, id] = [plantedArguments(), word()];
  const json = JSON.stringify(values);
  const text = `<think>${prose()}</think>${prose()}<tool_call>\n{"name": "bash", "arguments": ${json}}\n</tool_call>`;
  const call = { id, type: 'function', function: { name: 'bash', arguments: json } };
  const replies = {
    '/v1/chat/completions': {
      choices: [
        {
          finish_reason: 'tool_calls',
          message: { role: 'assistant', content: prose(), reasoning_content: prose(), tool_calls: [call] },
        },
      ],
    },
    '/v1/messages': {
      ...{ type: 'message', role: 'assistant', stop_reason: 'tool_use' },
      content: [
        { type: 'thinking', thinking: prose() },
        { type: 'text', text: prose() },
        { type: 'tool_use', id, name: 'bash', input: values },
      ],
    },
    '/v1/responses': {
      ...{ object: 'response', status: 'completed' },
      output: [
        { type: 'reasoning', content: [{ type: 'reasoning_text', text: prose() }] },
        { type: 'function_call', call_id: id, name: 'bash', arguments: json },
      ],
    },
    '/api/chat': {
      ...{ done: true, done_reason: 'stop' },
      message: {
        role: 'assistant',
        content: prose(),
        thinking: prose(),
        tool_calls: [{ function: { name: 'bash', arguments: values } }],
      },
    },
    '/api/generate': { done: true, done_reason: 'stop', response: text },
    '/completion': { content: text, stop: true, stopping_word: word() },
    '/v1/completions': { object: 'text_completion', choices: [{ text, finish_reason: 'stop' }] },
  };
  return { ...replies[route], model: `/srv/${word()}/kimi.gguf`, id: word(), [word()]: word() };
}

/** Every record that a turn can have beside its request and its reply, and one that no release knows. */
export function plantedRecords() {
  const said = () => `${prose()} The server said \`${prose()}\` on http://me:${word()}@${word()}:8080.`;
  const count = { faults: 1, trials: 20 };
  const experiment = (kind) => ({
    ...{
      type: 'experiment',
      kind,
      started: word(),
      token: 0,
      lead: prose(),
      summary: said(),
      findingId: word(),
    },
    request: JSON.stringify({ prompt: prose() }),
    runs: [
      { label: said(), text: prose() },
      { label: word(), text: prose(), ...count },
    ],
    remedies: [{ summary: said(), flag: `--stop ${word()}`, set: { stop: [word()], [word()]: 1 }, ...count }],
  });
  const template = `{# ${word()} #}{% set ${word()} = '${prose()}' %}${prose()}<${word()}>{{ tools | tojson }}{{ x["${word()}"] }}<|im_end|>`;
  return [
    {
      type: 'header',
      format: 'tokenscope',
      version: 1,
      source: 'proxy',
      started: word(),
      label: prose(),
      traceparent: word(),
    },
    {
      type: 'original',
      path: `/${word()}`,
      body: JSON.stringify({ messages: [{ role: 'user', content: prose() }] }),
    },
    {
      ...{
        type: 'server',
        flavor: 'mainline',
        model: `C:\\${word()}\\kimi.gguf`,
        template,
        eosToken: word(),
      },
      ...{ capabilities: [word()], defaults: sampler(), [word()]: word() },
    },
    {
      type: 'settings',
      values: { ...sampler(), lora: [{ path: word() }], generation_prompt: word(), [word()]: 48291377 },
    },
    { type: 'prompt', text: rawPrompt() },
    { type: 'result', id: word(), text: prose() },
    { type: 'note', code: word(), message: said() },
    { type: 'gap', index: 0, reason: said() },
    { type: 'piece', id: 48291377, piece: word() },
    ...['proof', 'branch', 'comparison', 'repeat', 'shrink'].map(experiment),
    { type: word(), text: prose() },
  ];
}

/** All that leaves the machine: each file, the clipboard and the addresses, also with their tokens joined. */
export function published({ files, issueText, forms }) {
  const trace = files
    .find(({ name }) => name === 'turn.tokens.jsonl')
    .text.trim()
    .split('\n')
    .map(JSON.parse);
  const joined = (type, field) =>
    trace.flatMap((record) => (record.type === type ? (record[field] ?? '') : [])).join('');
  const texts = [
    issueText,
    joined('token', 'piece'),
    joined('delta', 'text'),
    ...files.flatMap(({ name, text }) => [name, text]),
  ];
  return [...texts, ...forms.map(({ url }) => decodeURIComponent(url))].join('\n');
}

export const previewOf = ({ publicTexts }) => publicTexts.map(({ text }) => text).join('\n');

export function expectNothingPlanted(report) {
  const leaks = `${published(report)}\n${previewOf(report)}`.match(
    new RegExp(`.{0,60}(?:${PLANTED.source}|48291377|Log in as).{0,20}`, 'gi'),
  );
  expect(leaks ?? []).toEqual([]);
}
