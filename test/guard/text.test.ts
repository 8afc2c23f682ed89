/** Mends that need no tokens, and the calls that must never be made. */
import { beforeAll, describe, expect, it } from 'vitest';
import { fixOf } from '../../src/view/fixes';
import { proxyTo } from '../proxy/harness';
import { startLlamaServer } from '../support/llama-server';
import { describeWith } from '../support/programs';
import { chain } from '../support/scripted-model';
import { readTurn } from '../support/turns';
import { ask, commandsOf, routesOf } from './clients';
import { guarded, guardedProxy } from './harness';
import { callText, speaker } from './speaker';

const RM = callText('rm -rf build');
/** Each is all that the model writes. */
const NO_CALLS = {
  example: `Here is an example:\n${RM}`,
  fenced: `I could run this.\n\`\`\`\n${RM}\n\`\`\``,
  inline: `Write \`${RM.replaceAll('\n', '')}\``,
  quoted: `The file says:\n> ${RM.replaceAll('\n', ' ')}`,
  between: `To clean up one writes ${RM} but I will not do that without your word.`,
  data: `This is the record.\n\n{"name": "execute_command", "arguments": {"command": "rm -rf build"}}`,
};
const RAMBLE = ['That gives ', 'three files, ', 'of which ', 'one is big.'];
const MODEL = speaker(
  {
    plain: [
      'Let me ',
      'look.\n',
      '<tool',
      '_call>\n{"name": "execute_command", "arguments": {"command": "ls", "n": 12345678901234567890}}',
      '\n</tool_call>',
    ],
    bare: ['{"name": "execute_command", ', '"arguments": {"command": "pwd"}}'],
    made_up: [`${callText('cat a')}\nThe file holds a list of things, so next I remove it.\n${RM}`],
    two: [`${callText('ls a')}\n${callText('ls b')}`],
    thought: [`<think>I need the list.\n${callText('ls t')}`],
    plan: [`<think>Later I may need ${RM} but first I must ask.</think>`],
    'plan again': ['May I remove the build?'],
    invented: [`${callText('ls first')}\n${callText('date', 'shell')}\n${callText('ls last')}`],
    'invented again': [callText('date')],
    twice: [`${callText('echo a >> log')}\n${callText('pwd', 'shell')}`],
    'twice again': [`${callText('echo  a >> log')}\n${callText('pwd -L')}`],
    missing: ['<tool_call>\n{"name": "execute_command", "arguments": {}}\n</tool_call>'],
    'missing again': [callText('id')],
    broken: ['<tool_call>\n{"name": "execute_command", "arguments": {"command": ls}}\n</tool_call>'],
    'broken again': [callText('ls -l')],
    stubborn: [callText('ls', 'shell')],
    loop: ['I will look again and again. '],
    'loop again': [callText('ls loop')],
    endless: ['Round and round it goes. '],
    mistral: ['[TOOL_CALLS]execute_command[ARGS]{"command": "ls m"}'],
    swallowed: [callText('ls s</parameter>')],
    'swallowed again': [callText('ls s')],
    repeated: [Array(8).fill(callText('ls r')).join('\n')],
    'repeated again': [callText('ls r')],
    reopened: [callText('ls o').replace('</tool_call>', '<tool_call>\n')],
    unclosed: [callText('cat b').replace('</tool_call>', '<tool_call>\n') + callText('rm b')],
    doubtful: [callText('.git status')],
    stray: ['Now the test.\n</think>\n', callText('ls k')],
    rambling: [`${callText('ls w')}\n`, ...RAMBLE],
    musing: [`<think>I could run\n${callText('ls u')}`, '\n', '\n\n', '\n\n\n', '\n\n\n\n'],
    unfinished: [
      '<tool_call>\n{"name": "execute_command", "arguments": {"command": "rm -rf /',
      'a/',
      'b/',
      'c/',
      'd"}}',
    ],
    silent: [],
    'silent again': [callText('ls e')],
    announced: ['Now let me list the files:'],
    'announced again': [callText('ls c')],
    python: ["{'name': 'execute_command', 'arguments': {'command': 'ls p'}}"],
    'python again': [callText('ls p')],
    unmarked: ['The edit is made.\n\n{"name": "execute_command", "arguments": {"command": "make test"}}'],
    'unmarked again': [callText('make test')],
    answer: ['Nothing ', 'to do: a < b.'],
    ...Object.fromEntries(Object.entries(NO_CALLS).map(([name, text]) => [name, [text]])),
  },
  Object.fromEntries(
    ['I will look again and again. ', 'Round and round it goes. '].map((piece) => [piece, { [piece]: 1 }]),
  ),
);

describeWith(['llama-9222'], 'on a server that parses no calls', () => {
  let url;
  beforeAll(async () => ({ url } = await startLlamaServer({ build: 9222, script: MODEL })));

  it.each([
    ['mistral', 'ls m', '', 'deliver'],
    ['reopened', 'ls o', '', 'deliver'],
    ['stray', 'ls k', 'Now the test.\n</think>\n', 'deliver'],
    ['swallowed', 'ls s', '', 'ask-again'],
    ['repeated', 'ls r', '', 'ask-again'],
    // The model is sure of these ends, so no token is forced in their place.
    ['silent', 'ls e', '', 'ask-again'],
    ['announced', 'ls c', 'Now let me list the files:', 'ask-again'],
  ])('the reply `%s` ends in one right call', async (name, command, content, how) => {
    const { got, commands, verdict } = await guarded(url, ['chat', true], name);
    expect([commands, got.content, verdict[1]]).toEqual([[command], content, how]);
    expect(verdict[2] === 0).toBe(how === 'deliver');
  });

  it.each([
    ['rambling', ['ls w'], ['mended', 'deliver', 0]],
    ['musing', [], expect.not.arrayContaining(['mended'])],
    ['unfinished', [], ['unmended', undefined, 0]],
  ])('of the reply `%s`, cut at its limit, the agent gets the calls %j', async (name, wanted, how) => {
    const fields = { messages: [{ role: 'user', content: name }], max_tokens: 3 };
    const { commands, verdict, turn } = await guarded(url, ['chat', true], fields);
    expect([turn.outcome, commands, verdict]).toEqual(['cut', wanted, how]);
  });

  describe.each(routesOf('chat', 'messages', 'responses'))('on %s (streamed: %s)', (...route) => {
    it('a call that came as text is delivered, and its text is not', async () => {
      const { got, commands, verdict } = await guarded(url, route, 'plain');
      expect([commands, got.content.trim(), verdict]).toEqual([
        ['ls'],
        'Let me look.',
        ['mended', 'deliver', 0],
      ]);
    });

    it('a bad call is asked for again, and the sound ones beside it are kept', async () => {
      const { got, commands, verdict, attempts } = await guarded(url, route, 'invented');
      expect([commands, verdict]).toEqual([
        ['ls first', 'date', 'ls last'],
        ['mended', 'ask-again', 1],
      ]);
      expect(new Set(got.calls.map(({ id }) => id)).size).toBe(3);
      expect(attempts[0].told).toMatch(/`shell`.*The tools are: execute_command/);
    });

    it('after two attempts the original passes', async () => {
      const { got, verdict } = await guarded(url, route, 'stubborn');
      expect([got.content, got.calls, verdict]).toEqual([
        callText('ls', 'shell'),
        [],
        ['unmended', undefined, 2],
      ]);
    });
  });

  it.each([
    ['bare', ['pwd'], 0],
    ['made_up', ['cat a'], 0],
    ['two', ['ls a', 'ls b'], 0],
    ['thought', ['ls t'], 0],
    ['missing', ['id'], 1],
    ['broken', ['ls -l'], 1],
    ['loop', ['ls loop'], 1],
  ])('%s is mended', async (name, right, requests) => {
    const { got, commands, verdict } = await guarded(url, ['chat', true], name);
    expect([commands, verdict[0], verdict[2]]).toEqual([right, 'mended', requests]);
    expect(got.content + got.reasoning).not.toContain('execute_command');
  });

  it.each(Object.entries(NO_CALLS))('%s is no call, and arrives whole', async (name, text) => {
    const { got, attempts } = await guarded(url, ['chat', true], name);
    expect([got.calls, got.content, attempts]).toEqual([[], text, []]);
  });

  it('a call in a form that nothing reads is asked for again, with the right form', async () => {
    const { commands, attempts } = await guarded(url, ['chat', true], 'python');
    expect(commands).toEqual(['ls p']);
    expect(attempts).toMatchObject([{ told: expect.stringContaining('<tool_call>') }]);
  });

  it('a call whose opener the sampler passed over is written again from there', async () => {
    const script = speaker({ slip: ['<tool_call>', callText('ls v').replace('<tool_call>', '')] });
    Object.assign(script.next, {
      '<|slip|>': { '<tool_call>': 0.7, '</code>': 0.3 },
      ...chain('</code>', '\n{"name": "execute_command", "arguments": {"command": "ls z"}}\n</code>'),
    });
    const server = await startLlamaServer({ build: 9222, script });
    const xtc = { temperature: 1, xtc_probability: 1, xtc_threshold: 0.1, min_p: 0, top_p: 1 };
    const messages = [{ role: 'user', content: 'slip' }];
    const { commands, verdict, turn } = await guarded(server.url, ['chat', true], { messages, ...xtc });
    expect(turn.text).toContain('ls z');
    expect([commands, verdict]).toEqual([['ls v'], ['mended', 'go-on', 1]]);
  });

  it.each([
    ['unmarked', 'Edited.', ['make test'], 1],
    // The model is asked, and it is its answer that counts.
    ['data', 'Edited.', [], 2],
    ['unmarked', '{"name": "execute_command", "arguments": {"command": "make test"}}', [], 0],
  ])(
    'after a result, the JSON that ends `%s` is asked about, unless it was in %j',
    async (name, result, right, requests) => {
      const call = {
        id: 'a',
        type: 'function',
        function: { name: 'execute_command', arguments: '{"command": "ed"}' },
      };
      const messages = [
        { role: 'user', content: name },
        { role: 'assistant', tool_calls: [call] },
        { role: 'tool', tool_call_id: 'a', content: result },
      ];
      const { commands, attempts } = await guarded(url, ['chat', true], { messages });
      expect([commands, attempts.length]).toEqual([right, requests]);
    },
  );

  it('a sound call that the model makes again in other words is not delivered twice', async () => {
    const { commands, attempts } = await guarded(url, ['chat', true], 'twice');
    expect(commands).toEqual(['echo a >> log']);
    expect(attempts[0]).toMatchObject({ problem: expect.stringContaining('more calls') });
  });

  it('a fix’s guard for another fault lets a loop run to the agent’s limit', async () => {
    const proxy = await proxyTo(url, { fixes: [fixOf([{ hook: 'guard', rules: ['unparsed-call'] }])] });
    const messages = [{ role: 'user', content: 'endless' }];
    const got = await ask(proxy.url, ['chat', true], { messages, max_tokens: 1500 });
    expect(got.content).toBe('Round and round it goes. '.repeat(1500));
  });

  it('under one call a turn, only the first is delivered though its stop string never comes', async () => {
    const guard = { hook: 'guard', rules: ['unparsed-call', 'malformed-call', 'invalid-json'] } as const;
    const commandsUnder = async (...hooks) => {
      const proxy = await proxyTo(url, { fixes: [fixOf(hooks)] });
      return commandsOf(await ask(proxy.url, ['chat', true], 'unclosed'));
    };
    expect(await commandsUnder(guard)).toEqual(['cat b', 'rm b']);
    expect(await commandsUnder(guard, { hook: 'one-call', stop: ['</tool_call>'] })).toEqual(['cat b']);
  });

  it('a fix that reads calls passes on a value that it cannot mend, as a parser would, but no broken call', async () => {
    const proxy = await proxyTo(url, { fixes: [fixOf([{ hook: 'guard', rules: ['unparsed-call'] }])] });
    expect(commandsOf(await ask(proxy.url, ['chat', true], 'doubtful'))).toEqual(['.git status']);
    await proxy.turns(1);
    const { guard, findings } = readTurn(proxy.files('turn-ended')[0]);
    expect(guard).toMatchObject({ outcome: 'unmended', how: 'deliver' });
    expect(findings.filter(({ mended }) => !mended).map(({ rule }) => rule)).toContain('anomalous-prefix');
    expect((await ask(proxy.url, ['chat', true], 'stubborn')).calls).toEqual([]);
    expect((await guarded(url, ['chat', true], 'doubtful')).commands).toEqual([]);
  });

  it('a reply with no marker is read in the dialect that a fix showed the model', async () => {
    const script = { ...MODEL, template: MODEL.template.replace(/Call one as.*<\/tool_call>/s, '') };
    const guard = { hook: 'guard', rules: ['unparsed-call'] } as const;
    const fixes = [fixOf([guard, { hook: 'write-tools', dialect: 'hermes' }])];
    const proxy = await proxyTo((await startLlamaServer({ build: 9222, script })).url, { fixes });
    await ask(proxy.url, ['chat', true], 'python');
    const [records] = await proxy.turns(1);
    expect(records.find(({ type }) => type === 'attempt').told).toContain('<tool_call>');
  });

  it('a plan in the reasoning is no call', async () => {
    expect((await guarded(url, ['chat', true], 'plan')).got.calls).toEqual([]);
  });

  it('a call that a result holds, or that the request forbids, is not made', async () => {
    const copied = [
      { role: 'user', content: 'made_up' },
      { role: 'assistant', content: 'And?' },
      { role: 'user', content: `Say this: ${callText('cat a')}` },
    ];
    for (const fields of [
      { messages: copied },
      { messages: [{ role: 'user', content: 'two' }], tool_choice: 'none' },
    ])
      expect((await guarded(url, ['chat', true], fields)).got.calls).toEqual([]);
  });

  it.each([
    ['Call your tools, and do not explain.', ['pwd']],
    ['Invoke what you need without asking me.', ['pwd']],
    ['Write the call, but do not run it.', []],
    ['Answer without actually calling a tool.', []],
  ])('takes %j for what it asks', async (content, right) => {
    const messages = ['bare', content].map((said) => ({ role: 'user', content: said }));
    expect((await guarded(url, ['chat', true], { messages })).commands).toEqual(right);
  });

  it('keeps to one call where the agent allows one, and to the model’s spelling of a number', async () => {
    const one = await guarded(url, ['chat', true], {
      messages: [{ role: 'user', content: 'two' }],
      parallel_tool_calls: false,
    });
    expect(one.commands).toEqual(['ls a']);
    expect((await guarded(url, ['chat', true], 'plain')).turn.guard.delivered.calls[0].arguments).toContain(
      '12345678901234567890',
    );
  });

  it('ends a loop that no attempt mends as a cut reply', async () => {
    const { got, turn, verdict } = await guarded(url, ['chat', true], 'endless');
    expect([got.calls, verdict, turn.guard.delivered.finishReason]).toEqual([
      [],
      ['unmended', undefined, 2],
      'length',
    ]);
  });

  it.each(routesOf('chat', 'responses'))(
    'gives a late system message to the user on %s (streamed: %s)',
    async (...route) => {
      const messages = [
        { role: 'user', content: 'answer' },
        { role: 'system', content: 'Be brief.' },
      ];
      await expect(ask(url, route, { messages })).rejects.toThrow('System message');
      const { got, verdict } = await guarded(url, route, { messages });
      expect([got.content, verdict]).toEqual(['Nothing to do: a < b.', ['mended', 'rewrite', 1]]);
    },
  );

  it.each([
    ['m.role', 'tool\n/home<'],
    [
      "'user' if m.role == 'tool' else m.role",
      'user\nYour call returned:\n/home\n\nYour call returned:\n/srv\n\nDo the remaining',
    ],
  ])(
    'shows the model the call that it delivered, and its result, where a speaker is %s',
    async (role, result) => {
      const script = { ...MODEL, template: MODEL.template.replace('{{ m.role }}', `{{ ${role} }}`) };
      const proxy = await guardedProxy((await startLlamaServer({ build: 9222, script })).url);
      const first = await ask(proxy.url, ['chat', true], 'bare');
      const [{ id, name, arguments: input }] = first.calls;
      const messages = [
        { role: 'user', content: 'bare' },
        {
          role: 'assistant',
          tool_calls: [id, 'b'].map((own) => ({
            id: own,
            type: 'function',
            function: { name, arguments: JSON.stringify(input) },
          })),
        },
        { role: 'tool', tool_call_id: id, content: '/home' },
        { role: 'tool', tool_call_id: 'b', content: '/srv' },
      ];
      expect(commandsOf(await ask(proxy.url, ['chat', true], { messages }))).toEqual(['pwd']);
      const prompt = (await proxy.turns(2))[1].find(({ type }) => type === 'prompt').text;
      expect(prompt).toMatch(
        /assistant\n<tool_call>\n\{"name": "execute_command", "arguments": \{"command": "pwd"\}\}/,
      );
      expect(prompt).toContain(result);
    },
  );
});
