import { describe, expect, test, vi } from 'vitest';
import { analyseRecords } from '../../src/analysis/analyse';
import { repetition } from '../../src/rules/turn/repetition';
import { END } from '../support/turns';
import { BASH, chunk, delivered, hermesCall, outline, turnOf } from './harness';

const request = { tools: [BASH] };
const LS = { command: 'ls' };

describe('leaked-marker in the answer', () => {
  test.each([
    ['Done.<|im_end|>', true],
    ['I should list it.</think>Here it is.', true],
    ['A turn ends with `<|im_end|>`.', false],
    ['```\n<|im_start|>user\n```', false],
    ['<think>Hm.</think>Use <s>old</s> #include <vector>, a <|> b.', false],
  ])('%s', (content, leaked) =>
    expect(outline({ message: { content } })).toEqual(leaked ? ['warning leaked-marker'] : []),
  );

  test('is none where the user brought the marker up', () => {
    const messages = [{ role: 'user', content: 'What is <|im_end|> for?' }];
    expect(outline({ request: { messages }, message: { content: 'With <|im_end|> a turn ends.' } })).toEqual(
      [],
    );
  });
});

describe('repetition', () => {
  const history = (results) =>
    results.flatMap((content, at) => [
      { role: 'assistant', tool_calls: [delivered('bash', LS, `c${at}`)] },
      { role: 'tool', tool_call_id: `c${at}`, content },
    ]);
  const again = (results) => ({
    request: { ...request, messages: history(results) },
    message: { tool_calls: [delivered('bash', LS)] },
  });
  const write = (content) => ({ raw: hermesCall('write', { content }) });

  test.each([
    [
      'a sentence to the limit',
      { message: { content: 'Let me check that again. '.repeat(40) }, finish: 'length' },
      true,
    ],
    ['a loop that ends', { message: { content: `${'Wait, no. '.repeat(60)}So be it.` } }, true],
    ['whitespace to the limit', { message: { content: `a${'\n '.repeat(400)}` }, finish: 'length' }, true],
    ['one call six times', { raw: hermesCall('bash', LS).repeat(6) }, true],
    ['one call and result in every turn', again(['a', 'a', 'a']), true],
    ['polling', again(['10%', '50%', '90%']), false],
    ['three dice', { raw: hermesCall('roll', {}).repeat(3) }, false],
    [
      'a ruler and a table',
      { message: { content: `${'='.repeat(120)}\n${'| --- '.repeat(30)}|\nDone.` } },
      false,
    ],
    ['test data', write(`[${'0, '.repeat(500)}0]\n${'hello world\n'.repeat(100)}end`), false],
  ])('%s', (_, parts, looped) =>
    expect(outline(parts).filter((line) => line !== '> note unfinished-turn')).toEqual(
      looped ? ['warning repetition'] : [],
    ),
  );

  test('is the headline over the cut that it causes', () => {
    const cut = { tool_calls: [delivered('bash', `{"command": "echo ${'again and '.repeat(50)}`)] };
    expect(outline({ message: cut, finish: 'length' })).toEqual([
      'error repetition',
      '> error truncated-call',
    ]);
  });
});

describe('stream-protocol', () => {
  const open = { index: 0, id: 'a', function: { name: 'bash', arguments: '' } };
  const rest = { index: 0, function: { arguments: '{"command":"ls"}' } };
  const stream = (deltas, finish = 'tool_calls') =>
    turnOf({ frames: [...deltas.map((call) => chunk({ tool_calls: [call] })), chunk({}, finish)] }).findings;

  test('a sound stream', () => expect(stream([open, rest])).toEqual([]));

  test.each([
    ['name comes again', [open, { ...rest, function: { ...rest.function, name: 'bash' } }]],
    ['ID comes again', [open, { ...rest, id: 'a' }]],
    ['different IDs share', [open, rest, { ...open, id: 'b' }, rest]],
    ['has no `index`', [open, { function: rest.function }]],
    [
      'do not count up',
      [
        { ...open, index: 1 },
        { ...rest, index: 1 },
      ],
    ],
    ['has no ID', [{ ...open, id: undefined }, rest]],
    ['as an object', [{ ...open, function: { name: 'bash', arguments: LS } }]],
    ['Two calls have the ID', [open, rest, { ...open, index: 1 }, { ...rest, index: 1 }]],
    ['the reply has no call', []],
    ['finish reason `stop`', [open, rest], 'stop'],
  ])('%s', (words, deltas, finish = undefined) => {
    expect(stream(deltas, finish)[0]).toMatchObject({
      rule: 'stream-protocol',
      message: expect.stringContaining(words),
    });
  });
});

describe('server-error', () => {
  const begun = chunk({
    tool_calls: [{ index: 0, id: 'a', function: { name: 'bash', arguments: '{"command":"l' } }],
  });
  const error = (message) => ({ error: { message } });

  test.each([
    ['Failed to parse input at pos 3: x', 'unknown'],
    ['Failed to initialize samplers: failed to parse grammar', 'grammar'],
    ['the request exceeds the available context size', 'client'],
    ['out of memory', 'server'],
    ['something odd', 'unknown'],
  ])('%s', (message, cause) => {
    expect(turnOf({ frames: [error(message)] }).findings).toMatchObject([{ rule: 'server-error', cause }]);
  });

  test('a crash is the headline over the call that it cut', () => {
    const end = { type: 'end', reason: 'server-lost' };
    expect(outline({ frames: [begun], end })).toEqual(['error server-error', '> warning truncated-call']);
  });

  test('a stream with no end is cut, unless the client left', () => {
    const frames = [chunk({ content: 'Hello' })];
    expect(outline({ frames })).toEqual(['warning server-error']);
    expect(outline({ frames, end: { type: 'end', reason: 'client-left' } })).toEqual([]);
  });

  test("a gateway's page is one finding", () => {
    const records = [
      { type: 'response', status: 502 },
      { type: 'frame', text: '<h1>Bad Gateway</h1>' },
    ];
    expect(turnOf({ records }).findings).toMatchObject([
      { message: expect.stringMatching(/HTTP 502.*Bad Gateway/) },
    ]);
  });
});

describe('broken-history', () => {
  const after = (call) => ({ ...request, messages: [{ role: 'assistant', tool_calls: [call] }] });
  const KIMI =
    '<|tool_call_begin|>functions.bash:1<|tool_call_argument_begin|>{"command": "ls"}<|tool_call_end|>';

  test('a cut call that was sent back explains the refusal', () => {
    const frames = [{ error: { message: 'Failed to parse tool call arguments as JSON' } }];
    expect(outline({ request: after(delivered('bash', '{"comm')), frames })).toEqual([
      'error broken-history',
      '> error server-error',
    ]);
  });

  test.each([
    ['fc_functions.bash:0', 'server'],
    ['Zx8Qw3Lk0Pn5Vb7Tr2Ys9Md4Hg6Jc1Fa', 'server'],
    ['call_7', 'unknown'],
  ])('the ID %s is put down to: %s', (id, cause) => {
    const { findings } = turnOf({ request: after(delivered('bash', LS, id)), raw: KIMI });
    expect(findings).toMatchObject([{ rule: 'broken-history', cause }]);
  });

  test('a foreign ID is a warning only where the model sees it in a call', () => {
    const seeing = (text) => ({
      request: after(delivered('bash', LS, 'call_7')),
      raw: KIMI,
      records: [{ type: 'prompt', text: `${JSON.stringify(after(delivered('bash', LS)))}${text}` }],
    });
    expect(outline(seeing('<|tool_call_begin|>call_7'))).toEqual(['warning broken-history']);
    expect(outline(seeing('<|tool_call_begin|>functions.bash:0'))).toEqual(['note broken-history']);
    expect(outline({ request: after(delivered('bash', LS, 'functions.bash:0')), raw: KIMI })).toEqual([]);
  });
});

test('a rule that throws is a warning, and the other rules still run', () => {
  const failing = vi.spyOn(repetition, 'check').mockImplementation(() => {
    throw new TypeError('out of order');
  });
  const { findings } = turnOf({ raw: hermesCall('bash', { command: '.git status' }) });
  failing.mockRestore();
  expect(findings).toMatchObject([
    { rule: 'anomalous-prefix' },
    { rule: 'repetition', message: expect.stringContaining('out of order') },
  ]);
});

test('a turn whose recording was stopped says so', () => {
  const stopped = (frames) =>
    turnOf({ frames, end: { type: 'end', reason: 'stopped' } }).notes.map(({ code }) => code);
  expect(stopped([chunk({ content: 'Hel' })])).toContain('stopped');
  expect(stopped([chunk({ content: 'Hello' }, 'stop')])).not.toContain('stopped');
});

test.each([
  [['Hello', '<|im_end|>'], []],
  [['Hello', '<|own_end|>'], []],
  [['Hello', '<|own_end|>', ' again'], ['leaked-marker']],
])('with no parsed message, the tokens %j give %j', (pieces, rules) => {
  const tokens = pieces.map((piece, id) => ({
    type: 'token',
    index: id,
    id,
    piece,
    listed: true,
    origin: 'observed',
  }));
  const { findings } = analyseRecords([...tokens, END], { dialect: 'openai' });
  expect(findings.map(({ rule }) => rule)).toEqual(rules);
});
