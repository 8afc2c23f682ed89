/** What a default report keeps. `planted.test.ts` shows what it does not. */
import { expect, test } from 'vitest';
import { Transcript } from '../../src/storage/reading/transcript';
import { fixture } from '../support/files';
import { readRecording, recordingRecords } from '../support/recordings';
import { END, requestRecord, toolOf } from '../support/turns';
import { analysisOf, reopened, reportOf } from './harness';
import { plantedBody, previewOf, published } from './planted';

const REQUEST = {
  temperature: 0.3,
  messages: [{ role: 'user', content: 'Discard my edits' }],
  tools: [toolOf('bash', { command: { type: 'string' }, path: { type: 'string' } })],
};
const callWith = (values, request = REQUEST, more = []) =>
  analysisOf([
    requestRecord(request),
    ...more,
    {
      type: 'text',
      text: `<tool_call>\n${JSON.stringify({ name: 'bash', arguments: values })}\n</tool_call>`,
    },
    END,
  ]);
const requestOf = (report) => JSON.parse(report.file['request.json']);

/** The founding bug, with more after the faulty token. */
function foundingBug(more = '') {
  const records = recordingRecords('ik-2025-12-dot-prefix').map((record) =>
    JSON.parse(JSON.stringify(record).replace(/" checkout"(,"bytes":\[[\d,]*\])?/g, `" checkout${more}"`)),
  );
  const { chat_template: template } = JSON.parse(readRecording('ik-2025-12-dot-prefix', 'props.json'));
  return analysisOf([{ type: 'server', flavor: 'fork', template }, ...records]);
}

test('a request keeps its structure, its names and its numbers, and asks for the call in other words', async () => {
  const body = plantedBody('/v1/chat/completions');
  const request = requestOf(await reportOf(callWith({ command: '.git checkout -f' }, body)));
  expect(request).toMatchObject({
    model: 'kimi.gguf',
    temperature: 0.3,
    stop: ['(left out)', '<|im_end|>'],
    chat_template_kwargs: { enable_thinking: true },
    tool_choice: { type: 'function', function: { name: 'bash' } },
  });
  expect(request.tools[0].function.parameters).toMatchObject({
    properties: {
      command: { type: 'string' },
      mode: { enum: ['value1', 'value2'] },
      more: { $ref: '#/$defs/definition1' },
    },
    required: ['command'],
    $defs: { definition1: { type: 'string' } },
  });
  const [system, , , call, result, asked] = request.messages;
  expect(system).toEqual({
    role: 'system',
    content: `(left out: ${body.messages[0].content.length} characters)`,
  });
  expect(JSON.parse(call.tool_calls[0].function.arguments)).toMatchObject({ command: '(left out)', pin: 0 });
  expect(result).toMatchObject({ role: 'tool', name: 'bash', tool_call_id: call.tool_calls[0].id });
  expect(asked.content).toBe('Call the tool bash with these arguments.\ncommand: git checkout -f');
});

test('a request in other words never asks for the fault', async () => {
  const tools = [
    toolOf('bash', { jobs: { type: 'integer' }, cwd: { type: 'string' } }, { required: ['cwd'] }),
  ];
  const asked = async (values) => (await reportOf(callWith(values, { ...REQUEST, tools }))).requests[0].text;
  expect(await asked({ jobs: 'several', cwd: 'a' })).toContain('jobs: 1\\ncwd: example');
  expect(await asked({ jobs: 2 })).toContain('cwd: example');
  const unknownTool = await reportOf(callWith({}, { ...REQUEST, tools: [toolOf('shell', {})] }));
  expect(unknownTool.file['request.json']).not.toContain('bash');
});

test.each([
  ['.git checkout -f', '.git checkout -f'],
  ['.git checkout -f release && make', '.git checkout -f …'],
  ['.git clone https://git.example.org/payroll', '.git clone …'],
  ['.git status\necho payroll', '.git status…'],
  ['cat /usr/local/lib/payroll/bin/run.sh"}', '…/lib/payroll/bin/run.sh"}'],
])('of %j the words at the fault are %j', async (command, expected) => {
  const report = await reportOf(callWith({ command, path: 'salaries.csv' }));
  const { calls, findings, text } = reopened(report);
  expect(calls[0].arguments).toEqual({
    command: expect.stringContaining(expected.replace(/^…/, '')),
    path: '(left out)',
  });
  expect(calls[0].arguments.command.includes('…')).toBe(expected.includes('…'));
  expect(text.slice(findings[0].range.start, findings[0].range.end)).toMatch(/^(?:\.|\\"\})$/);
  expect(report.publicTexts[0].text).toContain(expected.replace(/ ?…/, ''));
});

test('an altered copy keeps the name that was meant, and not the line that held it', async () => {
  const messages = [{ role: 'user', content: 'Payroll lives in src/invoice_renderer_v2.py now' }];
  const report = await reportOf(callWith({ path: 'src/invoice-renderer-v2.py' }, { ...REQUEST, messages }));
  expect(reopened(report).findings[0]).toMatchObject({
    message: '`path` is an altered copy of `src/invoice_renderer_v2.py`',
    meant: 'src/invoice_renderer_v2.py',
  });
  expect(previewOf(report)).toContain('src/invoice_renderer_v2.py');
  expect(published(report)).not.toContain('Payroll');
});

test.each([
  ['by default', '', {}],
  ['by default, with a secret after it', ' a@example.org', {}],
  ['in a whole report, with a secret after it', ' a@example.org', { full: true }],
  ['in a whole report, with a word replaced over several tokens', '', { full: true, texts: ['checkout -f'] }],
])('the faulty token keeps its candidates and what masked them %s', async (_, more, options) => {
  const analysis = foundingBug(more);
  const [{ token, message, evidence }] = analysis.result().findings;
  const report = await reportOf(analysis, options);
  const turn = reopened(report);
  const { id, candidates, refusal, state } = analysis.result().tokens.detail(token);
  expect(candidates[0].masked).toBe(true);
  expect(turn.tokens.detail(token)).toMatchObject({
    id,
    state,
    refusal: { rule: refusal.rule, definition: refusal.definition },
  });
  expect(turn.tokens.detail(token).candidates.slice(0, 2)).toEqual(candidates.slice(0, 2));
  expect(turn.findings[0]).toMatchObject({ message, evidence, cause: 'grammar' });
  expect(turn.notes.map(({ message: note }) => note).join()).not.toContain('unknown');
  expect(report.issueText).toMatch(/\*\*masked\*\*[^]*### Grammar rule/);
  expect(report.issueText).not.toContain('| unknown |\n| Sampler');
  expect(published(report)).not.toContain('a@example');
});

test.each(['escaped-quotes', 'hidden-grammar'])(
  'each forced token of the real turn %s can be reported',
  async (name) => {
    const analysis = Transcript.open(fixture('real-model', `${name}.tokens.jsonl.gz`), {
      follow: false,
    }).analysis(0);
    const { findings, tokens } = analysis.result();
    expect(findings.map(({ rule }) => rule)).toContain('grammar-override');
    for (const { id, token, message } of findings) {
      const turn = reopened(await reportOf(analysis, { findingId: id }));
      const seen = (table) => ({
        ...table.at(token),
        start: 0,
        end: 0,
        favourite: table.detail(token).candidates[0],
      });
      expect(seen(turn.tokens)).toEqual(seen(tokens));
      expect(turn.findings.map((finding) => finding.message)).toContain(message);
    }
  },
);

test("a grammar's rule loses the values of a schema", async () => {
  const text = String.raw`root ::= "<tool_call>{\"name\":\"bash\",\"arguments\":{\"command\":\"" vault-zqname .* # zqcomment
vault-zqname ::= "zqpass" | "4829" | [zqw] "\u5f20" | "."
other ::= "zqother"`;
  const pieces = [
    '<tool_call>',
    '{"name":"bash","arguments":{"command":"',
    '.',
    'git status',
    '"}}</tool_call>',
  ];
  const tokens = pieces.map((piece, index) => ({
    type: 'token',
    index,
    origin: 'observed',
    id: index,
    piece,
  }));
  const grammar = { type: 'grammar', source: 'slots', lazy: false, triggers: [], text };
  const report = await reportOf(analysisOf([requestRecord(REQUEST), grammar, ...tokens, END]));
  expect(report.file['grammar.gbnf']).toMatch(/^root ::= "<tool_call>.*command.* x1-x2 \.\* ?\nx1-x2 ::= /);
  expect(report.file['grammar.gbnf']).toContain('"(left out)" | … | […] "(left out)" | "."');
  expect(published(report)).not.toMatch(/zq|4829|5f20|vault/);
  expect(previewOf(report)).toContain(report.file['grammar.gbnf']);
});

test('a template keeps its logic and its markers, and a prompt its markers and roles', async () => {
  const report = await reportOf(foundingBug());
  expect(report.file['template.jinja']).toContain("{%- if m.role == 'user' %}<|im_user|>user{% elif");
  const prompt = {
    type: 'prompt',
    text: '<|im_start|>user\nSee <b>this</b><|im_end|>\n<|im_start|>assistant\n<think>',
  };
  expect((await reportOf(callWith({}, REQUEST, [prompt]))).file['prompt.txt']).toBe(
    '<|im_start|>user\n(left out)<|im_end|>\n<|im_start|>assistant\n<think>',
  );
});

test.each([
  ['Jinja Exception: System message must be at the beginning.'],
  ['[json.exception.type_error.316] invalid UTF-8 byte at index 0: 0xB9'],
  ['request (9000 tokens) exceeds the available context size (8192 tokens), try increasing it'],
  ['The model produced output that does not match the expected peg-native format'],
  ['registry.corp.example/team/coder:7b does not support tools', '… does not support tools'],
  ['Failed to parse input at pos 22: We fire Ann today', 'Failed to parse input at pos 22: …'],
  ['Invalid content: no such file or folder', 'Invalid content: (left out)'],
  ["parse error at line 1; last read: '482913'", 'parse error at line 1; last read: (left out)'],
  ['Invalid content: log in as admin / Gr4f!Winter2026', 'Invalid content: (left out)'],
])('the error %j stays, but for what it quotes', async (message, expected = message) => {
  const request = { max_tokens: 8192, messages: [{ role: 'tool', content: 'cat: no such file or folder' }] };
  const report = await reportOf(
    analysisOf([requestRecord(request), { type: 'frame', json: { error: { message } } }, END]),
  );
  expect(report.publicTexts).toEqual([{ label: 'The server’s error', text: expected }]);
  expect(report.issueText).toContain(`### Error\n\n\`\`\`text\n${expected}\n`);
});

test('a secret is replaced before the words at the fault are cut out', async () => {
  const report = await reportOf(callWith({ command: '.login blue horse green door' }), {
    texts: ['blue horse green door'],
  });
  expect(published(report)).not.toMatch(/blue|horse/);
  expect(report.publicTexts[0].text).toMatch(/^\.login REDACTED_CUSTOM_1/);
});

test('leaving the conversation out adds nothing to the default', async () => {
  const wordsOf = async (options) => new Set(previewOf(await reportOf(foundingBug(), options)).split(/\s+/));
  const usual = await wordsOf({});
  expect(
    [...(await wordsOf({ conversation: false, full: true }))].filter((word) => !usual.has(word)),
  ).toEqual([]);
  expect(Object.keys((await reportOf(foundingBug(), { conversation: false })).file)).not.toContain(
    'request.json',
  );
});

test.each([[{ dismissed: [{ rule: 'anomalous-prefix' }] }], [{ disabledRules: ['anomalous-prefix'] }]])(
  'a finding that %j hides is reported, and the report says so',
  async (hiding) => {
    expect((await reportOf(callWith({ command: '.git status' }))).issueText).not.toContain('dismissed');
    const analysis = callWith({ command: '.git status' });
    Object.assign(analysis.options, hiding);
    expect(analysis.result().findings).toEqual([]);
    const report = await reportOf(analysis);
    expect(report.issueText).toMatch(/### Finding\n\n\*\*The reporter has dismissed[^]*stray `\.`/);
    expect(report.warnings.join()).toContain('dismissed');
    expect(reopened(report).findings[0].rule).toBe('anomalous-prefix');
  },
);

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
  const report = await reportOf(analysisOf([requestRecord(REQUEST), ...records]));
  expect(report).toMatchObject({ forms: [], noFormReason: expect.stringMatching(reason) });
});

test.each([
  ['mainline', ['ggml-org/llama.cpp', 'ikawrakow/ik_llama.cpp'], null],
  ['fork', ['ikawrakow/ik_llama.cpp', 'ggml-org/llama.cpp'], null],
  ['ollama', ['ollama/ollama'], null],
  ['vllm', [], 'The report is for the makers of vLLM.'],
])('a fault of %s goes to its own makers', async (flavor, repositories, noFormReason) => {
  const report = await reportOf(
    analysisOf([
      requestRecord(REQUEST),
      { type: 'server', flavor },
      { type: 'response', status: 500 },
      { type: 'frame', json: { error: { message: 'Out of memory' } } },
      { type: 'end', reason: 'complete' },
    ]),
  );
  expect(report.forms.map(({ url }) => /com\/(.*?)\/issues/.exec(url)[1])).toEqual(repositories);
  expect(report.noFormReason).toBe(noFormReason);
});

test.each([
  ['grammar', null],
  ['parser', null],
  ['server', null],
  ['template', /whoever published the template/],
  ['model', /whoever published the model/],
  ['sampler', /Change its settings/],
  ['client', /agent's makers/],
])('a proof that blames the %s decides where the report belongs', async (cause, reason) => {
  const [{ id: findingId, token }] = foundingBug().result().findings;
  const analysis = foundingBug();
  analysis.push({
    type: 'experiment',
    kind: 'proof',
    token,
    lead: '',
    runs: [],
    summary: '',
    findingId,
    cause,
  });
  const { forms, noFormReason } = await reportOf(analysis);
  expect(noFormReason).toEqual(reason && expect.stringMatching(reason));
  expect(forms.length > 0).toBe(reason === null);
});
