import { describe, expect, test } from 'vitest';
import { calling, openRun, result, tool, user } from '../support/runs';

const system = (content) => ({ role: 'system', content });
const answer = (content) => ({ role: 'assistant', content });
const links = (turns) =>
  openRun(turns)
    .story()
    .turns.map(
      ({ conversation, parent }) =>
        `${Number(conversation.slice(1))}<${parent === null ? '' : Number(parent.slice(1))}`,
    );
const kinds = (turns, index = 1) =>
  openRun(turns)
    .turn(index)
    .findings.map(({ severity, kind, cause }) => `${severity} ${kind} ${cause}`);
const [A, B, LS, PWD] = [
  user('Fix the test'),
  user('Write the docs'),
  calling(['a', 'ls']),
  calling(['b', 'pwd']),
];
const afterLs = [A, LS, result('a', 'cart.py')];

describe('linking', () => {
  test('interleaved conversations, under a system prompt that changes', () => {
    expect(
      links([
        { messages: [system('10:00'), A], reply: LS },
        { messages: [system('10:01'), B], reply: LS },
        { messages: [system('10:02'), ...afterLs], reply: PWD },
        { messages: [system('10:03'), B, LS, result('a', 'docs')], reply: answer('Done') },
      ]),
    ).toEqual(['0<', '1<', '0<0', '1<1']);
  });

  test('two runs that begin alike are told apart by their replies', () => {
    const turns = [
      { messages: [A], reply: LS },
      { messages: [A], reply: PWD },
      { messages: afterLs, reply: answer('x') },
    ];
    expect(links(turns)).toEqual(['0<', '1<', '0<0']);
  });

  test('a retry has the parent of what it repeats, and the run goes on from it', () => {
    const turns = [
      { messages: [A], reply: LS },
      { messages: afterLs, reply: answer('Le'), finish: 'length' },
      { messages: afterLs, reply: PWD },
      { messages: [...afterLs, PWD, result('b', '/')], reply: answer('Done') },
    ];
    expect(links(turns)).toEqual(['0<', '0<0', '0<0', '0<2']);
    expect(openRun(turns).tell(2).isRetry).toBe(true);
  });

  test('a title is a side request, and a subagent a conversation of its own', () => {
    const { turns } = openRun([
      { messages: [system('Generate a title'), A], tools: [], reply: answer('Test fix') },
      { messages: [A], reply: calling(['a', 'Find the cart', 'task']), tools: [tool('task')] },
      { messages: [user('Find the cart')], reply: LS },
    ]).story();
    expect(turns.map(({ side, spawnedBy, parent }) => [side, spawnedBy, parent])).toEqual([
      ['title', null, null],
      [null, null, null],
      [null, 't001', null],
    ]);
  });

  test.each([
    ['their own IDs', calling(['z', 'ls'])],
    ['the same IDs', LS],
  ])('two conversations that begin alike under different system prompts, with %s', (_, other) => {
    const [coder, reviewer] = [system('You write code.'), system('You review code.')];
    const turns = [
      { messages: [coder, A], reply: LS },
      { messages: [reviewer, A], reply: other },
      { messages: [coder, ...afterLs], reply: answer('Done') },
      { messages: [reviewer, A, other, result(other.tool_calls[0].id, 'cart.py')], reply: answer('Done') },
    ];
    expect(links(turns)).toEqual(['0<', '1<', '0<0', '1<1']);
    expect(openRun(turns).tell(3).isRetry).toBe(false);
  });

  test('under another system prompt, only the very reply goes on with a conversation', () => {
    const after = (reply) => [
      { messages: [system('Plan.'), A], reply: LS },
      { messages: [system('Build.'), A, reply, result(reply.tool_calls[0].id, 'x')], reply: PWD },
    ];
    expect(links(after(LS))).toEqual(['0<', '0<0']);
    expect(links(after(calling(['z', 'ls'])))).toEqual(['0<', '1<']);
  });

  const SUMMARY = 'The user wants the failing cart test fixed, and so far only the folder was listed.';
  test.each([
    ['keeps the last reply', PWD, [user('Summary so far'), PWD, result('b', '/')]],
    ['keeps only a summary', answer(SUMMARY), [user(`Earlier: ${SUMMARY} Go on.`)]],
  ])('a compaction that %s is a note', (_, reply, messages) => {
    const turns = [
      { messages: [A], reply: LS },
      { messages: afterLs, reply },
      { messages, reply: answer('Done') },
    ];
    expect(links(turns)).toEqual(['0<', '0<0', '0<1']);
    expect(kinds(turns, 2)).toEqual(['note compacted client']);
  });
});

describe('what the client sends back', () => {
  const two = calling(['a', 'ls'], ['a', 'pwd']);
  const back = (reply, ...history) =>
    kinds([
      { messages: [A], reply },
      { messages: [A, ...history], reply: answer('Done') },
    ]);
  test.each([
    ['all of it', [LS, LS, result('a', 'x')], []],
    ['another ID', [LS, calling(['z', 'ls']), result('z', 'x')], []],
    ['one of two calls', [two, LS, result('a', 'x')], ['warning dropped-calls client']],
    ['another value', [LS, calling(['a', 'ls -l']), result('a', 'x')], ['warning changed-call client']],
    ['no result', [LS, LS, user('Go on')], ['warning dropped-results client']],
    [
      'no reasoning',
      [{ ...LS, reasoning_content: 'Look first' }, LS, result('a', 'x')],
      ['note dropped-reasoning client'],
    ],
  ])('%s', (_, parts, expected) => expect(back(...parts)).toEqual(expected));
});

describe('cache-miss', () => {
  const tools = [tool('bash'), tool('read')];
  const prompt = (text) => [{ type: 'prompt', text: `bash read Fix the test ${text}` }];
  const first = {
    messages: [system('It is 10:00'), A],
    tools,
    reply: answer('Sure'),
    timings: { cache_n: 0, prompt_n: 5000 },
    records: prompt('It is 10:00 <a>'),
  };
  const second = {
    messages: [...first.messages, answer('Sure'), A],
    tools,
    reply: answer('Done'),
    timings: { cache_n: 10, prompt_n: 5100, prompt_ms: 41_000 },
    records: prompt('It is 10:00 <a>Sure'),
  };
  test.each([
    ['a hit', { timings: { cache_n: 5000, prompt_n: 110 } }, []],
    [
      'a clock',
      {
        messages: [system('It is 10:01'), ...second.messages.slice(1)],
        records: prompt('It is 10:01 <a>Sure'),
      },
      ['warning client-changed client'],
    ],
    ['the order of tools', { tools: tools.toReversed(), records: [] }, ['warning client-changed client']],
    ['the template', { records: prompt('It is 10:00 <b>Sure') }, ['warning template-rewrote template']],
    ['the server', {}, ['warning server-lost server']],
    ['no prompt to compare', { records: [] }, ['warning unexplained unknown']],
  ])('%s', (_, change, expected) => expect(kinds([first, { ...second, ...change }])).toEqual(expected));

  test('shows where the prompts part', () => {
    const [finding] = openRun([first, { ...second, records: prompt('It is 10:00 <b>Sure') }]).turn(
      1,
    ).findings;
    expect(finding.evidence.join(' ')).toMatch(/character 37.*had `a>Sure`, and now has `b>Sure`.*41\.0 s/);
  });

  test.each([
    [1500, 'note own-experiment unknown'],
    [9000, 'warning server-lost server'],
  ])('an experiment at %d ms', (time, expected) => {
    const asked = {
      ...first,
      records: [...first.records, { type: 'asked', at: new Date(time).toISOString() }],
    };
    expect(kinds([asked, second])).toEqual([expected]);
  });

  test('can be switched off', () => {
    expect(openRun([first, second], { disabledRules: ['cache-miss'] }).turn(1).findings).toEqual([]);
  });
});
