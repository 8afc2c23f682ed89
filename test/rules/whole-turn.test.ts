import { expect, test } from 'vitest';
import { analyseRecords } from '../../src/analysis/analyse';
import { calling, result } from '../support/runs';
import { END, requestRecord } from '../support/turns';

const tool = (name) => ({ type: 'function', function: { name, description: `It does ${name} things` } });
const ASK = { tools: [tool('bash')], messages: [{ role: 'user', content: 'List the files' }] };
const CALL = {
  tool_calls: [{ id: 'a', type: 'function', function: { name: 'bash', arguments: '{"command":"ls docs"}' } }],
};
const kinds = (turn) => turn.findings.map(({ severity, kind, cause }) => `${severity} ${kind} ${cause}`);

function turnOf(request, message, finish_reason, { count = 20, records = [], usage = {} } = {}) {
  const json = { choices: [{ message, finish_reason }], usage: { completion_tokens: count, ...usage } };
  return analyseRecords([requestRecord(request), ...records, { type: 'frame', json }, END]);
}

test.each([
  ['a call', ASK, CALL, 'tool_calls', 'called', []],
  ['an answer', ASK, { content: 'Done' }, 'stop', 'answered', []],
  [
    'reasoning cut by the limit',
    { ...ASK, max_tokens: 20 },
    { reasoning_content: 'Hm' },
    'length',
    'cut',
    ['warning limit client'],
  ],
  ['a cut title', { messages: ASK.messages }, { content: 'A ti' }, 'length', 'cut', ['note limit unknown']],
  [
    'reasoning alone',
    ASK,
    { reasoning_content: 'I will call it' },
    'stop',
    'empty',
    ['warning only-reasoning unknown'],
  ],
  ['tokens that reached nobody', ASK, { content: '' }, 'stop', 'empty', ['error nothing-delivered unknown']],
  [
    'a required call left out',
    { ...ASK, tool_choice: 'required' },
    { content: 'No' },
    'stop',
    'answered',
    ['warning tool-choice unknown'],
  ],
  [
    'another tool than the named one',
    { ...ASK, tool_choice: tool('edit') },
    CALL,
    'tool_calls',
    'called',
    ['warning tool-choice unknown'],
  ],
  ['a required call made', { ...ASK, tool_choice: 'required' }, CALL, 'tool_calls', 'called', []],
])('%s', (_, request, message, finish, outcome, findings) => {
  const turn = turnOf(request, message, finish);
  expect([turn.outcome, kinds(turn)]).toEqual([outcome, findings]);
});

test.each([
  ['client-left', 'cut'],
  ['stopped', 'cut'],
  ['server-lost', 'failed'],
])('a stream that ends as %s is %s', (reason, outcome) => {
  const frame = { type: 'frame', json: { choices: [{ delta: { content: 'He' } }] } };
  expect(analyseRecords([frame, { type: 'end', reason }]).outcome).toBe(outcome);
});

test('what cannot be checked is named', () => {
  const codes = (turn) => turn.unchecked.map(({ code }) => code);
  const frame = { type: 'frame', json: { choices: [{ message: CALL, finish_reason: 'tool_calls' }] } };
  expect(codes(analyseRecords([frame, END], { disabledRules: ['repetition'] }))).toEqual(
    expect.arrayContaining(['request', 'probabilities', 'disabled-rules']),
  );
  expect(codes(turnOf(ASK, CALL, 'tool_calls'))).toContain('prompt');
});

const HISTORY = [
  { role: 'system', content: 'Always answer "très" briefly' },
  { role: 'user', content: 'What is in here' },
  { role: 'assistant', ...CALL },
  { role: 'tool', tool_call_id: 'a', content: 'guide.md\nnotes for later' },
  { role: 'user', content: 'Now open one' },
];
const SHOWN = {
  tools: 'bash: It does bash things',
  system: 'Always answer \\"tr\\u00e8s\\" briefly',
  first: 'What is in here',
  call: '<command>ls docs</command>',
  result: '"guide.md\\nnotes for later"',
  last: 'Now open one',
};

test.each([
  [[], []],
  [['tools'], ['error tools template']],
  [['system'], ['warning messages template']],
  [['call', 'result'], ['warning messages template']],
  [['first', 'call', 'result'], ['warning cut server']],
  [['tools', 'first', 'call', 'result', 'last'], []],
])('a prompt without %j', (left, findings) => {
  const text = Object.entries(SHOWN)
    .flatMap(([name, part]) => (left.includes(name) ? [] : part))
    .join('\n');
  expect(
    kinds(
      turnOf({ ...ASK, messages: HISTORY }, { content: 'Yes' }, 'stop', {
        records: [{ type: 'prompt', text }],
      }),
    ),
  ).toEqual(findings);
});

test.each(['/no_think', '/no_think You ', 'Be brief /think', '/no_think.', '(/no_think)'])(
  'a template may take its switch out of %j',
  (content) => {
    const request = { messages: [{ role: 'system', content }, ...ASK.messages] };
    const records = [{ type: 'prompt', text: `${content.replace(/\/\w+/, '')}\nList the files` }];
    expect(kinds(turnOf(request, { content: 'Yes' }, 'stop', { records }))).toEqual([]);
  },
);

test.each([
  ['the server, where it need not have fitted', 50, 'error cut server'],
  ['the template, where it must have fitted', 8192, 'warning messages template'],
])("the loss of the user's task is put down to %s", (_, contextSize, finding) => {
  const records = [
    { type: 'server', flavor: 'ollama', contextSize },
    { type: 'prompt', text: [SHOWN.tools, SHOWN.system, SHOWN.call, SHOWN.result].join('\n') },
  ];
  const turn = turnOf({ ...ASK, messages: HISTORY.slice(0, -1) }, { content: 'Yes' }, 'stop', { records });
  expect(kinds(turn)).toEqual([finding]);
});

test.each([
  [12, { content: 'Yes' }, ['warning no-room-for-tools unknown']],
  [12, CALL, []],
  [40, { content: 'Yes' }, []],
  // Such a count leaves out what the server had cached.
  [2, { content: 'Yes' }, []],
])('a prompt of %d tokens for a tool, with the reply %j', (prompt_tokens, message, findings) => {
  const finish = message === CALL ? 'tool_calls' : 'stop';
  expect(kinds(turnOf(ASK, message, finish, { count: 2, usage: { prompt_tokens } }))).toEqual(findings);
});

test('a template that lists only the names of the tools has shown them', () => {
  const records = [{ type: 'prompt', text: 'Tools: bash\nList the files' }];
  expect(kinds(turnOf(ASK, { content: 'Yes' }, 'stop', { records }))).toEqual([]);
});

test.each([
  ['is named only by its earlier call', undefined, '', 'bash git status', ['error tools template']],
  [
    'is named by its call, and again in IDs',
    'Runs a command',
    '',
    'functions.bash:0 bash git status Return of functions.bash:0',
    ['error tools template'],
  ],
  [
    'is a part of another word',
    'Runs a command',
    'Be unabashed',
    'bash git status',
    ['error tools template'],
  ],
  ['is listed', undefined, 'bash', 'bash git status', []],
  ['is listed without its description', 'Runs a command', 'bash', 'bash git status', []],
  ['is listed while its call is not', undefined, 'bash', '', ['warning messages template']],
])('the one tool of a conversation %s', (_, description, listing, call, findings) => {
  const request = {
    tools: [{ type: 'function', function: { name: 'bash', description } }],
    messages: [...ASK.messages, calling(['a', 'git status']), result('a', 'Clean')],
  };
  const records = [{ type: 'prompt', text: [listing, 'List the files', call, 'Clean'].join('\n') }];
  expect(kinds(turnOf(request, { content: 'Yes' }, 'stop', { records }))).toEqual(findings);
});

const DESCRIBED = [
  ['bash', 'Runs a shell command. Whatever it prints comes back to you when it has ended.'],
  ['read', 'Gives the text of a file. Longer documents are returned in several numbered pages.'],
  ['edit', 'Replaces words'],
];
const GUIDE = 'Prefer read to bash for files.\nedit: Replaces words';

test.each([
  ['shortened descriptions', DESCRIBED.map(([name, text]) => `${name}: ${text!.slice(0, 30)}`), []],
  ['one shortened description', [...DESCRIBED.slice(1).flat(), 'bash: Runs a shell command. Wh'], []],
  ['only names', ['Tools: bash read edit'], []],
  ['two tools of three', DESCRIBED.slice(1).flat(), ['warning dropped-tools server']],
  ['nothing', [], ['error tools template']],
])('a template that gives %s, beside a system prompt that names the tools', (_, lines, findings) => {
  const request = {
    tools: DESCRIBED.map(([name, description]) => ({ type: 'function', function: { name, description } })),
    messages: [{ role: 'system', content: GUIDE }, ...ASK.messages],
  };
  const records = [{ type: 'prompt', text: [...lines, GUIDE, 'List the files'].join('\n') }];
  expect(kinds(turnOf(request, { content: 'Yes' }, 'stop', { records }))).toEqual(findings);
});

test('tools that the server drops are its doing, also when the proxy translated the request', () => {
  const tools = [
    { type: 'function', ...tool('bash').function },
    { type: 'namespace', name: 'agents', tools: [{ type: 'function', ...tool('spawn').function }] },
  ];
  const original = {
    type: 'original',
    path: '/v1/responses',
    body: JSON.stringify({ input: 'List the files', tools }),
  };
  const records = [original, { type: 'prompt', text: `${SHOWN.tools}. Use spawn. List the files` }];
  expect(kinds(turnOf(ASK, { content: 'Yes' }, 'stop', { records }))).toEqual([
    'warning dropped-tools server',
  ]);
});

test.each([
  [2048, ['warning cut server']],
  [3105, []],
])('a prompt of 3,000 words read as %d tokens', (prompt_tokens, findings) => {
  const request = { messages: [{ role: 'user', content: 'word '.repeat(3000) }] };
  expect(kinds(turnOf(request, { content: 'Yes' }, 'stop', { usage: { prompt_tokens } }))).toEqual(findings);
});
