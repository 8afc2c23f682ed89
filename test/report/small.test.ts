/** Every made-up private word starts with "canary", and none has a form that redaction would know. */
import { expect, test } from 'vitest';
import { analyseRecords } from '../../src/analysis/analyse';
import { requestRecord } from '../../src/apis/request';
import { readTrace } from '../support/read-trace';
import { analysisOf, kimiSteps, reportOf, streamedTurn, vocabulary } from './harness';

const SYSTEM = 'You work for canarycorp.\nNever say "canaryquoted".';
const RESULT = 'first canaryline\nsrc/invoice_renderer_v2.py\nthe door opens with canarysesame\n';
const FILE = { path: 'canarypath.txt', text: 'canaryfile\n', pin: 987654321 };
const ASKED = 'Now discard my edits';
const schema = { type: 'object', properties: { command: { type: 'string' }, path: { type: 'string' } } };

const REQUESTS = {
  chat: {
    temperature: 0.3,
    tools: [{ type: 'function', function: { name: 'bash', description: 'Runs it', parameters: schema } }],
    messages: [
      { role: 'system', content: SYSTEM },
      {
        role: 'user',
        content: [
          { type: 'text', text: 'canaryearlier' },
          { type: 'image_url', image_url: { url: 'data:image/png;base64,canary' } },
        ],
      },
      {
        role: 'assistant',
        reasoning_content: 'canarythought',
        tool_calls: [
          {
            id: 'functions.bash:0',
            type: 'function',
            function: { name: 'bash', arguments: JSON.stringify(FILE) },
          },
        ],
      },
      { role: 'tool', tool_call_id: 'functions.bash:0', content: RESULT },
      { role: 'user', content: ASKED },
    ],
  },
  messages: {
    system: [{ type: 'text', text: SYSTEM, cache_control: { type: 'ephemeral' } }],
    tools: [{ name: 'bash', input_schema: schema }],
    messages: [
      {
        role: 'user',
        content: [
          { type: 'text', text: '<system-reminder>canaryrules</system-reminder>' },
          { type: 'text', text: ASKED },
        ],
      },
      {
        role: 'assistant',
        content: [
          { type: 'thinking', thinking: 'canarythought' },
          {
            type: 'tool_use',
            id: 'functions.bash:0',
            name: 'bash',
            input: { ...FILE, name: 'canaryname', type: 'canarytype' },
          },
        ],
      },
      {
        role: 'user',
        content: [
          { type: 'tool_result', tool_use_id: 'functions.bash:0', content: [{ type: 'text', text: RESULT }] },
        ],
      },
    ],
  },
  responses: {
    instructions: SYSTEM,
    client_metadata: { installation: 'canaryinstall' },
    tools: [{ type: 'function', name: 'bash', parameters: schema }],
    input: [
      { type: 'message', role: 'user', content: [{ type: 'input_text', text: ASKED }] },
      { type: 'function_call', call_id: 'functions.bash:0', name: 'bash', arguments: JSON.stringify(FILE) },
      { type: 'function_call_output', call_id: 'functions.bash:0', output: RESULT },
    ],
  },
};

/** The result is escaped and has lost a space, as templates and `/slots` do it. */
const PROMPT = `<|im_system|>system<|im_middle|>${SYSTEM}<|im_end|>bash: Runs it<|im_end|>canaryearlier<|im_end|>${JSON.stringify(FILE)}<|im_end|>${JSON.stringify(RESULT.replace('first ', 'first'))}<|im_end|><|im_user|>user<|im_middle|>${ASKED}<|im_end|>`;
const TEMPLATE = '<|im_system|>system<|im_middle|><|im_end|><|im_user|>user';
const DOT = ['{"command":', '".', 'git', ' checkout', ' -f', '"}'];
const LEAK = /.{0,60}(?:canary|987654321).{0,30}/i;

function turnOf(request, pieces = DOT, records = []) {
  return streamedTurn({
    request,
    steps: kimiSteps(['I saw ', 'canary', 'sesame'], pieces),
    idOf: vocabulary().idOf,
    candidatesAt: () => ['canarys', ' other'],
    records: [
      { type: 'server', flavor: 'mainline', template: TEMPLATE },
      { type: 'prompt', text: PROMPT },
      ...records,
    ],
  });
}

function expectNoLeak({ files, forms, publicTexts }) {
  const texts = [...files, ...publicTexts, ...forms.map(({ url }) => ({ text: decodeURIComponent(url) }))];
  for (const { name, text } of texts) expect(LEAK.exec(text)?.[0], name).toBeUndefined();
}

const shapeOf = (value) =>
  JSON.stringify(value, (_, part) => (typeof part === 'object' ? part : typeof part));

test.each(Object.entries(REQUESTS))(
  'a %s report holds the finding and none of the history',
  async (_, request) => {
    const run = { label: 'Again', text: '"git checkout -f # canarysesame' };
    const proof = {
      type: 'experiment',
      kind: 'branch',
      token: 10,
      lead: 'narysesame',
      runs: [run],
      summary: '',
    };
    const report = await reportOf(turnOf(request, DOT, [proof]));
    expectNoLeak(report);
    expect(report.file['turn.tokens.jsonl']).not.toContain('sesame');
    const { client_metadata: _dropped, ...sent } = request;
    expect(shapeOf(JSON.parse(report.file['request.json']))).toBe(shapeOf(sent));
    expect(JSON.parse(report.file['request.json']).tools).toEqual(request.tools);
    expect(report.file['request.json']).toContain(`(left out: ${RESULT.length} characters)`);
    expect(report.file['prompt.txt']).toMatch(
      /^<\|im_system\|>system<\|im_middle\|>\(left out: \d+ characters\)<\|im_end\|>.*Now discard my edits/s,
    );
    expect(report.issueText).toMatch(/stray `\.`[^]*\.git checkout -f[^]*has not been run/);
    expect(report.publicTexts[0]).toEqual({
      label: 'Your last message',
      text: expect.stringContaining(ASKED),
    });
    expect((await reportOf(turnOf(request), { full: true })).file['request.json']).toContain('canarysesame');
  },
);

test('the line that the evidence quotes stays, and the finding can be found again', async () => {
  const report = await reportOf(turnOf(REQUESTS.chat, ['{"path":"', 'src/invoice-renderer-v2.py', '"}']));
  expectNoLeak(report);
  expect(JSON.parse(report.file['request.json']).messages[3].content).toMatch(
    /^\(left out.*\)\nsrc\/invoice_renderer_v2\.py\n\(left out.*\)$/,
  );
  const reopened = analyseRecords(readTrace(Buffer.from(report.file['turn.tokens.jsonl'])));
  expect(reopened.findings[0].rule).toBe('altered-copy');
  expect(reopened.notes.map(({ code }) => code)).not.toContain('not-recomputable');
});

test('a long value stays only around its fault, in tokens, deltas and the finding alike', async () => {
  const far = [...Array(60).fill(' && echo \\"fine\\"\\n'), ' canary', 'far', ' end'];
  const pieces = [...DOT.slice(0, -1), ...far, '", "note":"', 'canary', 'other\\nlines', '"}'];
  const report = await reportOf(turnOf(REQUESTS.chat, pieces));
  expectNoLeak(report);
  const { calls, message } = analyseRecords(readTrace(Buffer.from(report.file['turn.tokens.jsonl'])));
  expect(calls[0].arguments).toEqual({
    command: expect.stringMatching(/^\.git checkout -f && .*\(left out\)$/s),
    note: '(left out)',
  });
  expect(JSON.parse(message.calls[0].arguments)).toEqual(calls[0].arguments);
});

test("an error keeps the server's words, and loses what it quotes of the history", async () => {
  const error = { message: 'The template never got to work for a line: the door opens with canarysesame' };
  const analysis = analysisOf([
    requestRecord(JSON.stringify(REQUESTS.chat)),
    { type: 'response', status: 500 },
    { type: 'frame', json: { error } },
    { type: 'end', reason: 'complete' },
  ]);
  const report = await reportOf(analysis);
  expectNoLeak(report);
  expect(report.issueText).toContain('The template never got to work for a line');
});

test.each([
  ['a raw request', [requestRecord(JSON.stringify({ prompt: PROMPT }))]],
  ['a request of token IDs', [requestRecord('{"prompt":[1,2]}'), { type: 'prompt', text: PROMPT }]],
  ['a log with no request', [{ type: 'prompt', text: PROMPT }]],
])('the prompt of %s keeps its markers and the last user message', async (_, records) => {
  const report = await reportOf(
    analysisOf([...records, { type: 'text', text: 'Hello' }, { type: 'end', reason: 'complete' }]),
  );
  expectNoLeak(report);
  expect(report.file['request.json'] ?? report.file['prompt.txt']).toContain(
    `<|im_middle|>${ASKED}<|im_end|>`,
  );
});

test('a dismissed finding is reported all the same', async () => {
  const analysis = turnOf(REQUESTS.chat);
  Object.assign(analysis.options, { dismissed: [{ rule: 'anomalous-prefix' }] });
  expect(analysis.result().findings).toEqual([]);
  const { issueText, file } = await reportOf(analysis);
  expect(issueText).toContain('stray `.`');
  expect(analyseRecords(readTrace(Buffer.from(file['turn.tokens.jsonl']))).findings[0].rule).toBe(
    'anomalous-prefix',
  );
});

test.each([
  ['a server that was not running', [{ type: 'end', reason: 'unreachable' }], /never reached/],
  [
    'the client',
    [
      { type: 'response', status: 400 },
      { type: 'frame', json: { error: { message: 'context size exceeded' } } },
      { type: 'end', reason: 'complete' },
    ],
    /client/,
  ],
])('no form is offered for %s', async (_, records, reason) => {
  const report = await reportOf(analysisOf([requestRecord(JSON.stringify(REQUESTS.chat)), ...records]));
  expect(report).toMatchObject({ forms: [], noFormReason: expect.stringMatching(reason) });
});
