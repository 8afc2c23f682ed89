import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { check } from '../../src/app/check';
import { rowsOfTurn } from '../../src/view/story-rows';
import { scratchDir } from '../support/files';
import { calling, openRun, result, tool, user, writeRun } from '../support/runs';

const ASK = user('Fix the test');
const DONE = { role: 'assistant', content: 'Done' };
const TOOLS = ['bash', 'read', 'edit', 'write', 'fetch'].map(tool);
const using = (name, values, id = 'a') => ({
  role: 'assistant',
  tool_calls: [{ id, type: 'function', function: { name, arguments: JSON.stringify(values) } }],
});
const flagged = (text, is_error, id = 'a') => ({ ...result(id, text), is_error });

/** A turn for each reply, and one for the answer. */
function turnsOf(messages) {
  return [...messages, DONE].flatMap((reply, at) =>
    reply.role === 'assistant' ? [{ messages: messages.slice(0, at), reply, tools: TOOLS }] : [],
  );
}

describe('whose result it is', () => {
  const shown = (turns) => {
    const transcript = openRun(turns);
    return turns.map((_, index) => transcript.results(index));
  };
  const twice = (first, second) => [
    ASK,
    ...[calling([first, 'npm test']), result(first, '1 failed')],
    ...[calling([second, 'npm test']), result(second, 'all passed')],
  ];

  test.each([
    ['their own IDs', 'a', 'b'],
    ['one ID', 'call_0', 'call_0'],
    ['no ID', '', ''],
  ])('the same command twice, with %s, whichever turn is missing', (_, first, second) => {
    const turns = turnsOf(twice(first, second));
    expect(shown(turns)).toEqual([['1 failed'], ['all passed'], []]);
    expect(shown(turns.toSpliced(1, 1))).toEqual([['1 failed'], []]);
    expect(shown(turns.slice(1))).toEqual([['all passed'], []]);
    expect(shown(turns.slice(0, 2))).toEqual([['1 failed'], [null]]);
    expect(openRun(turns.toSpliced(1, 1)).turn(1).findings).toEqual([]);
  });

  test('also where the client has since changed an earlier message', () => {
    const [first, , last] = turnsOf(twice('a', 'b'));
    const changed = { ...last, messages: last.messages.with(0, user('Fix the test!')) };
    expect(shown([first, changed])).toEqual([['1 failed'], []]);
  });

  test('a later turn holds the result, however many are missing between', () => {
    const steps = Array.from({ length: 150 }, (_, at) => [
      calling([`c${at}`, `ls ${at}`]),
      result(`c${at}`, `r${at}`),
    ]);
    const turns = turnsOf([ASK, ...steps.flat()]);
    expect(shown([turns[0], turns[1], turns[150]])).toEqual([['r0'], ['r1'], []]);
  });

  test('results in another order, and a call that the client dropped', () => {
    const reply = calling(['a', 'ls'], ['b', 'pwd']);
    const back = (...history) =>
      shown([
        { messages: [ASK], reply },
        { messages: [ASK, ...history], reply: DONE },
      ])[0];
    expect(back(reply, result('b', '/'), result('a', 'x'))).toEqual(['x', '/']);
    expect(back(calling(['z', 'pwd']), result('z', '/'))).toEqual([null, '/']);
  });

  test('a reply that was dropped does not get the result of the next one', () => {
    const [reply, again] = [calling(['a', 'ls']), calling(['b', 'ls'])];
    const later = [ASK, user('Go on'), again, result('b', 'x')];
    expect(
      shown([
        { messages: [ASK], reply },
        { messages: later, reply: DONE },
      ])[0],
    ).toEqual([null]);
  });

  test.each([
    ['a list', (messages) => messages],
    ['a request', (messages) => ({ messages })],
  ])('a conversation saved as %s may end with a result', async (_, wrap) => {
    const file = join(scratchDir(), 'saved.json');
    writeFileSync(
      file,
      JSON.stringify(wrap([ASK, calling(['a', 'make']), result('a', 'No rule\nexit code 2')])),
    );
    expect((await check(file, {})).turns[0].calls).toMatchObject([
      { result: 'No rule\nexit code 2', failed: true },
    ]);
  });
});

describe('how it is told', () => {
  test.each([
    ['Exit code 1\n> test\nnpm ERR! missing', true, 'exit 1', 'npm ERR! missing'],
    ['Wall time: 0 s\nProcess exited with code 0\nOutput:\ninvalid', false, undefined, 'invalid'],
    [
      'Cannot read C:\\temp\\new. Error code: ENOENT.',
      null,
      undefined,
      'Cannot read C:\\temp\\new. Error code: ENOENT.',
    ],
    ['Tool bash not found', true, 'failed', 'Tool bash not found'],
  ])('%j', async (text, failed, tag, line) => {
    const turns = turnsOf([ASK, calling(['a', 'make']), result('a', text)]);
    const [{ calls }] = (await check(writeRun(turns), {})).turns;
    expect(calls).toEqual([
      { name: 'bash', arguments: { command: 'make' }, result: text, failed, delivered: true },
    ]);
    const row = rowsOfTurn(openRun(turns).tell(0)).find(({ kind }) => kind === 'result');
    expect(row).toMatchObject({ failed, tag, text: line });
  });
});

/** The faults of the last call. `check` reads the oldest turn first and the editor the newest, and they must agree. */
async function faults(...messages) {
  const turns = turnsOf([ASK, ...messages]);
  const brief = (findings) =>
    findings
      .filter(({ severity }) => severity !== 'note')
      .map(({ severity, kind, under }) => (under ? `+${kind}` : `${severity} ${kind}`));
  const checked = brief((await check(writeRun(turns), {})).turns.at(-2).findings);
  expect(brief(openRun(turns).summary(turns.length - 2).findings)).toEqual(checked);
  return checked;
}

describe('a result weighs a suspicion', () => {
  const DOTTED = calling(['a', '.git status']);
  test.each([
    [
      'a failure that names the value',
      result('a', 'Exit code 127\nbash: .git: command not found'),
      ['error stray-start'],
    ],
    ['the same with no exit code', result('a', 'bash: .git: command not found'), ['error stray-start']],
    [
      'the same in a pipeline that succeeds',
      flagged('bash: .git: command not found', false),
      ['error stray-start'],
    ],
    ['a flag of success', flagged('invalid: 3 files', false), []],
    ['exit code 0', result('a', 'exit code 0'), []],
  ])('%s', async (_, answer, expected) => expect(await faults(DOTTED, answer)).toEqual(expected));

  test('a failure for another reason changes nothing', async () => {
    const [before] = openRun([{ messages: [ASK], reply: DOTTED }]).turn(0).findings;
    expect(await faults(DOTTED, flagged('The disk is full', true))).toEqual([
      `${before.severity} stray-start`,
    ]);
  });

  const SEEN = [
    using('read', { path: 'cart.py' }, 'r'),
    result('r', 'def total(prices):\n    return sum(prices) - discount\n'),
  ];
  const NEAR = using('edit', { path: 'cart.py', old: 'return sum(prices) - discont', new: 'return 0' });
  test.each([
    [flagged('Edited.', false), []],
    [result('a', 'Edited.'), []],
    [result('a', 'Could not find the text.'), ['error edit-text', '+text-not-found']],
  ])('an edit of text that differs from the file as it was read: %j', async (answer, expected) =>
    expect(await faults(...SEEN, NEAR, answer)).toEqual(expected),
  );

  test('a marker that was written into a file is there, though the call succeeded', async () => {
    const write = using('write', { path: 'a.py', content: 'print(1)\n<|tool_call_end|>' });
    expect(await faults(write, flagged('Written.', false))).toHaveLength(1);
  });
});

describe('failed-call', () => {
  const EDIT = using('edit', { path: 'calc.py', old: 'return a + b', new: 'return a + b + 1' });
  const read = (path) => using('read', { path });
  const LISTED = [
    calling(['l', 'git ls-files']),
    result('l', 'README.md\nlib/cart.py\nlib/util.py\ntest/util.py\nweb/package.json'),
  ];
  const missing = (path) => result('a', `File not found: ${path}`);
  const IN_APP = user('The working folder is /work/app. Fix src/shop.py.');

  test.each([
    [
      'an edit whose text is not there',
      [EDIT, result('a', 'Error: old text not found in calc.py')],
      'text-not-found',
    ],
    [
      'the same under a label',
      [EDIT, result('a', 'ERROR:\nNo replacement was performed, `a` did not appear')],
      'text-not-found',
    ],
    ['an edit that matches twice', [EDIT, result('a', 'Found 2 occurrences of the text.')], 'refused'],
    ['an edit that is flagged', [EDIT, flagged('Read the file first.', true)], 'refused'],
    [
      'arguments that the agent refuses',
      [read('a.py'), result('a', 'Validation failed for tool "read":\n  - x')],
      'refused',
    ],
    [
      'an argument that the tool refuses',
      [read('a.py'), result('a', 'Error: parameter `lines` is required')],
      'refused',
    ],
    [
      'a listed file in another folder',
      [...LISTED, read('src/cart.py'), missing('src/cart.py')],
      'wrong-path',
    ],
    [
      'the same, unnamed',
      [...LISTED, read('src/cart.py'), flagged('File does not exist.', true)],
      'wrong-path',
    ],
    [
      'the same in a command',
      [
        ...LISTED,
        calling(['a', 'cat src/cart.py']),
        result('a', 'cat: src/cart.py: No such file or directory\nexit code 1'),
      ],
      'wrong-path',
    ],
    [
      'a made-up root',
      [IN_APP, read('/home/user/src/shop.py'), missing('/home/user/src/shop.py')],
      'wrong-path',
    ],
  ])('%s is reported', async (_, messages, kind) =>
    expect(await faults(...messages)).toEqual([`warning ${kind}`]),
  );

  test.each([
    [
      'a test that fails',
      [calling(['a', 'npm test']), flagged('Exit code 1\nError: invalid argument', true)],
    ],
    [
      'a command that complains, with no exit code',
      [calling(['a', 'make x']), result('a', 'error: unknown argument x')],
    ],
    ['a look for a file', [...LISTED, read('CHANGES.md'), missing('CHANGES.md')]],
    [
      'a look for a file that many folders have',
      [...LISTED, read('api/package.json'), missing('api/package.json')],
    ],
    ['a name that several folders have', [...LISTED, read('src/util.py'), missing('src/util.py')]],
    ['a path that the user gave', [IN_APP, read('/work/app/src/shop.py'), missing('/work/app/src/shop.py')]],
    [
      'a second look',
      [
        using('read', { path: 'x/y.py' }, 'r'),
        result('r', 'File not found: x/y.py'),
        read('z/y.py'),
        missing('z/y.py'),
      ],
    ],
    ['an edit that the user declines', [EDIT, flagged("The user doesn't want to proceed.", true)]],
    [
      'an edit that a failure beside it cancels',
      [EDIT, flagged('<tool_use_error>Sibling tool call errored</tool_use_error>', true)],
    ],
    ['an edit whose result shows the file', [EDIT, result('a', 'Edited:\nraise Error("not found")')]],
    [
      'a page that is not there',
      [using('fetch', { url: 'https://example.com/a' }), flagged('Error: 404 Not Found', true)],
    ],
  ])('%s is only work', async (_, messages) => expect(await faults(...messages)).toEqual([]));

  test('names the right path, and can be switched off', () => {
    const turns = turnsOf([ASK, ...LISTED, read('src/cart.py'), missing('src/cart.py')]);
    expect(openRun(turns).turn(1).findings).toMatchObject([
      { argument: 'path', meant: 'lib/cart.py', cause: 'unknown' },
    ]);
    expect(openRun(turns, { disabledRules: ['failed-call'] }).turn(1).findings).toEqual([]);
  });

  test("a refusal is part of the fault that explains it, and the agent's stand-in is no change", async () => {
    const reply = using('fly', { to: 'moon' });
    const history = [
      ASK,
      using('invalid', { tool: 'fly' }),
      result('a', 'The arguments provided to the tool are invalid: x'),
    ];
    const { turns } = await check(
      writeRun([
        { messages: [ASK], reply },
        { messages: history, reply: DONE },
      ]),
      {},
    );
    expect(turns.map(({ findings }) => findings.map(({ kind, under }) => [kind, under !== null]))).toEqual([
      [
        ['not-offered', false],
        ['refused', true],
      ],
      [],
    ]);
  });
});

describe('calls that Cline writes as text', () => {
  const details = '\n<environment_details>\n10:00\n</environment_details>';
  const TASK = user(`<task>\nFix the test\n</task>${details}`);
  const says = (content) => ({ role: 'assistant', content });
  const checked = async (messages, tools = []) =>
    (await check(writeRun(turnsOf(messages).map((turn) => ({ ...turn, tools }))), {})).turns;
  const command = (line) =>
    says(`I will look.\n<execute_command>\n<command>\n${line}\n</command>\n</execute_command>`);

  test('are calls with results, whose values are checked', async () => {
    const reply = command('.git status');
    const [first, second] = await checked([
      TASK,
      reply,
      user(`[execute_command for '.git status'] Result:\n.git: command not found${details}`),
    ]);
    expect(first).toMatchObject({
      outcome: 'called',
      calls: [
        { name: 'execute_command', arguments: { command: '.git status' }, result: '.git: command not found' },
      ],
      findings: [
        { rule: 'anomalous-prefix', severity: 'error', range: { start: reply.content.indexOf('.git') } },
      ],
    });
    expect(second).toMatchObject({ parent: first.id, side: null, findings: [] });
  });

  test('a sound one is clean, and one that is not whole is a fault', async () => {
    expect((await checked([TASK, command('./build.sh')]))[0].findings).toEqual([]);
    const [{ findings }] = await checked([TASK, says('<read_file>\n<path>a.py</file>\n</read_file>')]);
    expect(findings).toMatchObject([{ call: 0, severity: 'error' }]);
  });

  test('are no calls to another agent, or where tools are offered', async () => {
    expect((await checked([ASK, command('ls')]))[0]).toMatchObject({ calls: [], outcome: 'answered' });
    expect((await checked([TASK, command('ls')], [tool('execute_command')]))[0].outcome).toBe('answered');
  });
});
