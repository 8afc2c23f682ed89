import { beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import { withoutStray } from '../../src/experiments/proof/history';
import { proveFinding } from '../../src/experiments/tasks';
import { setProxyFixes } from '../../src/proxy/control/client';
import { isFault } from '../../src/turn/summary';
import { call, proxyTo } from '../proxy/harness';
import { MESSAGES_REQUEST } from '../proxy/requests';
import { runCli } from '../support/cli';
import { startLlamaServer } from '../support/llama-server';
import { describeWith } from '../support/programs';
import { calling, result, user } from '../support/runs';
import { chain, loadScript, scriptedRequest } from '../support/scripted-model';
import { startRewriter } from '../support/stand-in';
import { swapStandIn } from '../support/swap-stand-in';
import { readTurn } from '../support/turns';
import { afterCall, copier, copying, imitator, PATH, recordFault, recordTurn, withTemplate } from './planted';

const prove = (file, { url }, more = {}) =>
  proveFinding(file, undefined, { upstream: { url }, signal: new AbortController().signal, ...more });

async function proveOn(script, request, build: 7423 | 9222 = 9222, args: string[] = []) {
  const server = await startLlamaServer({ build, script, args });
  return prove(await recordFault(server, request), server);
}

const DRY = { dry_multiplier: 2, dry_penalty_last_n: -1 };

describeWith(['llama-9222'], 'a model that copies a path', () => {
  let server;
  beforeAll(async () => {
    server = await startLlamaServer({ build: 9222, script: copier() });
  });

  test('under DRY is not blamed on the grammar, though with none the path is damaged in another way', async () => {
    const file = await recordFault(server, copying(DRY));
    const { stdout } = await runCli(['prove', file, '--upstream', server.url]);
    expect(stdout).toContain("No grammar, the turn's sampler: broken in another way, odds of the fault 0%");
    expect(stdout).toContain('Cause: sampler.');
    expect((await runCli(['check', file])).stdout).not.toMatch(/grammar overrode|chat template/);
    expect(stdout).toContain(
      'Remedy: `dry_multiplier: 0`: 0 of 20 replies were bad, against 20 of 20 without it.',
    );
    expect(stdout).toContain('In the request: {"dry_multiplier":0}\n  For llama-server: --dry-multiplier 0');
    expect(readTurn(file).findings[0]).toMatchObject({
      rule: 'altered-copy',
      cause: 'sampler',
      proven: true,
    });
  });

  test('under a penalty so strong that it looks like a reasoning budget is still cured', async () => {
    const file = await recordFault(server, copying({ frequency_penalty: 1.5, repeat_last_n: 512 }));
    expect(
      readTurn(file)
        .findings.map(({ message }) => message)
        .join(),
    ).not.toContain('budget');
    expect(await prove(file, server)).toMatchObject({
      cause: 'sampler',
      remedies: [{ set: { frequency_penalty: 0 } }],
    });
  });

  test.each([
    [0, 5],
    [0.3, 20],
  ])('on a slow server at temperature %s has its cure counted on %s replies', async (temperature, trials) => {
    const file = await recordFault(server, copying({ ...DRY, temperature, top_k: 1 }));
    let now = performance.now();
    const clock = vi.spyOn(performance, 'now').mockImplementation(() => now);
    onTestFinished(() => clock.mockRestore());
    const { remedies } = await prove(file, server, { onProgress: () => (now += 10_000) });
    expect(remedies).toMatchObject([{ set: { dry_multiplier: 0 }, faults: 0, trials }]);
    expect(remedies[0].summary).toContain(`against ${trials} of ${trials}`);
  });

  test('with a short limit is cured by a higher one', async () => {
    const file = await recordFault(server, copying({ max_tokens: 23 }));
    expect(await prove(file, server)).toMatchObject({
      cause: 'client',
      remedies: [{ set: { max_tokens: 1024 }, faults: 0, trials: 20 }],
    });
    const { findings, experiments, server: named } = readTurn(file);
    expect(findings[0]).toMatchObject({ cause: 'client', proven: true });
    expect(experiments[0].remedies[0].fix).toMatchObject({
      model: named.model,
      hooks: [{ hook: 'raise-limit', tokens: 1024 }],
    });
  });

  test('with DRY off but the reply then cut has no remedy', async () => {
    const { tokens } = readTurn(await recordFault(server, copying(DRY)));
    const file = await recordFault(server, copying({ ...DRY, max_tokens: tokens.count - 4 }));
    const { id } = readTurn(file).findings.find(({ rule }) => rule === 'truncated-call');
    const proof = await proveFinding(file, id, { upstream: server, signal: new AbortController().signal });
    expect(proof.cause).toBe('unknown');
    expect(proof.remedies.filter(({ set }) => set)).toEqual([]);
  });

  async function cancelled() {
    const file = await recordFault(server, copying(DRY));
    const stop = new AbortController();
    const onProgress = (message) => message.includes('(16 in all') && stop.abort();
    await prove(file, server, { signal: stop.signal, onProgress });
    return file;
  }

  async function firstAsked(file, upstream) {
    const asked = [];
    const proof = await prove(file, upstream, { onProgress: (message) => asked.push(message) });
    return { proof, first: Number(/(\d+) in all/.exec(asked.join())[1]) };
  }

  test('is not proven by a cancelled proof, which the next one goes on from', async () => {
    const file = await cancelled();
    const { findings, experiments } = readTurn(file);
    expect(findings[0].proven).toBe(false);
    expect(experiments).toMatchObject([
      { cause: 'unknown', summary: expect.stringContaining('cancelled after 15 trials') },
    ]);
    expect(await firstAsked(file, server)).toMatchObject({
      first: 16,
      proof: { cause: 'sampler', remedies: [{ set: { dry_multiplier: 0 }, faults: 0, trials: 20 }] },
    });
  });

  test('has a cancelled proof begun anew on a server with other settings, and is told so', async () => {
    const other = await startLlamaServer({ build: 9222, script: copier(), args: ['--top-k', '7'] });
    expect(await firstAsked(await cancelled(), other)).toMatchObject({
      first: 1,
      proof: { summary: expect.stringContaining('not the server that made the turn') },
    });
  });

  test('behind a gateway that strips a field does not have it counted as tried', async () => {
    const own = await startLlamaServer({
      build: 9222,
      script: copier(),
      args: ['--dry-multiplier', '2', '--temp', '0'],
    });
    const swap = await swapStandIn(own.url, ['dry_multiplier']);
    swap.running = true;
    const file = await recordFault(swap, copying({ temperature: undefined }));
    const [wayRound, { summary, fix }] = (await prove(file, swap)).remedies;
    expect(wayRound.fix.hooks).toMatchObject([{ hook: 'guard' }]);
    expect(summary).toMatch(
      /`dry_multiplier: 0` was not tried.*ignores that field, and used 2.*`stripParams`.*`--dry-multiplier 0`/,
    );
    expect([summary.includes('Tried'), fix]).toEqual([false, undefined]);
    const rates = await runCli([
      'repeat',
      file,
      '--upstream',
      swap.url,
      '--times',
      '3',
      '--set',
      'dry_multiplier=0',
    ]);
    expect(rates).toMatchObject({
      code: 2,
      stdout: '',
      stderr: expect.stringContaining('ignores that field'),
    });
  });

  test('on /v1/messages gets a fix that makes the next reply right', async () => {
    const own = await startLlamaServer({ build: 9222, script: copier(), args: ['--dry-multiplier', '2'] });
    const request = { ...MESSAGES_REQUEST, messages: copying({}).messages, stream: false };
    const proxy = await proxyTo(own.url);
    const command = async () =>
      JSON.parse((await call(proxy.url, request, { path: '/v1/messages' })).text).content.at(-1).input
        ?.command;
    expect(await command()).not.toBe(`cat ${PATH}`);
    await proxy.turns(1);
    const [{ fix }] = (await prove(proxy.files('turn-ended')[0], own)).remedies;
    await setProxyFixes(proxy.port, [fix]);
    expect(await command()).toBe(`cat ${PATH}`);

    await expect.poll(() => proxy.files('turn-ended')).toHaveLength(2);
    const { stdout } = await runCli([
      'repeat',
      proxy.files('turn-ended')[1],
      '--upstream',
      own.url,
      '--times',
      '2',
    ]);
    expect(stdout).toMatch(/with a fault: 2 of 2.*the agent's own request/);
  });
});

describeWith(['llama-9222'], 'a proof', () => {
  test('finds the earlier call that the model copies', async () => {
    expect(await proveOn(imitator(), afterCall('.git status'))).toMatchObject({
      cause: 'model',
      remedies: [{ summary: expect.stringContaining('Without the stray `.`'), faults: 0, trials: 20 }],
    });
  });

  test.each([
    [0.99, [{ rule: 'altered-copy', kind: 'strayed', cause: 'sampler', meant: `cat ${PATH}` }]],
    [0.6, []],
  ])('is offered for another name only if the model was sure of its copy (%s)', async (sure, findings) => {
    const script = copier({ _render: sure, '_list.py': 1 - sure });
    // The favourite ends inside a word of the name.
    Object.assign(script.next, chain('_render', 'er_v2.py', '"}'));
    const server = await startLlamaServer({ build: 9222, script, args: ['-v'] });
    const request = copying({ temperature: 8, top_k: 2, top_p: 1, min_p: 0.001 });
    let file;
    for (let seed = 1; seed <= 40 && !(file && readTurn(file).text.includes('_list.py')); seed++)
      file = await recordTurn(server, request, seed);
    expect(readTurn(file).text).toContain('invoice_list.py');
    expect(readTurn(file).findings.filter(isFault)).toMatchObject(findings);
    if (findings.length > 0) expect((await prove(file, server)).cause).toBe('sampler');
  });

  test('blames neither a penalty nor the grammar where dropping either cures it', async () => {
    // JSON allows the tab after the value, and the grammar does not.
    const script = copier({ '_renderer_v2.py': 0.45, '_renderer_v2.py"\t': 0.3, '-renderer-v2.py': 0.25 });
    script.next['_renderer_v2.py"\t'] = { '}': 1 };
    script.next['}'] = { '<|tool_call_end|>': 1 };
    expect(await proveOn(script, copying(DRY))).toMatchObject({
      cause: 'unknown',
      summary: expect.stringContaining('no one layer'),
      remedies: [{ set: { dry_multiplier: 0 } }],
    });
  });

  test.each([
    ['talks the model out of its call', { '<|im_end|>': 1 }, 'sampler', { repeat_penalty: 1 }],
    ['only delays the call', { '<|tool_calls_section_begin|>': 1 }, 'unknown', { max_tokens: 1024 }],
  ])('does not blame the limit that a reply runs into where a penalty %s', async (_, end, cause, set) => {
    const script = loadScript('prefers-space');
    const talk = Array.from({ length: 40 }, (_, at) => `Talk${at}.`);
    const request = scriptedRequest({ repeat_penalty: 2, repeat_last_n: 512, max_tokens: 40 });
    // The call's opener is in the prompt, so the penalty falls on it.
    request.messages.unshift({ role: 'system', content: 'Begin with <|tool_calls_section_begin|>' });
    Object.assign(script.next, chain(...talk), {
      '</think>': { '<|tool_calls_section_begin|>': 0.6, [talk[0]]: 0.4 },
      [talk.at(-1)]: end,
    });
    const proof = await proveOn(script, request);
    expect([proof.cause, proof.remedies[0].set]).toEqual([cause, set]);
    if (cause !== 'sampler') return;

    const args = ['--repeat-penalty', '2'];
    const swap = await swapStandIn((await startLlamaServer({ build: 9222, script, args })).url, [
      'repeat_penalty',
    ]);
    swap.running = true;
    const filtered = await prove(await recordFault(swap, request), swap);
    expect([filtered.cause, filtered.remedies.at(-1).summary]).toEqual([
      'unknown',
      expect.stringContaining('was not tried'),
    ]);
  });

  test("does not blame the model for the last token before the server's limit", async () => {
    expect(await proveOn('prefers-space', scriptedRequest(), 9222, ['-n', '23'])).toMatchObject({
      cause: 'server',
      remedies: [{ flag: '--n-predict 1024' }],
    });
  });

  test.each([[[]], [['-v']]])(
    'blames a parser that changes a sound call, streamed or not (%j)',
    async (args) => {
      const server = await startLlamaServer({ build: 9222, script: 'prefers-space', args });
      const url = await startRewriter(server, (answer) =>
        answer.replace(/("arguments":"(?:[^"\\]|\\.)*?)checkout/g, '$1switch'),
      );
      expect(await prove(await recordFault({ url }, scriptedRequest()), { url })).toMatchObject({
        cause: 'parser',
        summary: expect.stringContaining("Read without the server's parser"),
      });
    },
  );

  test.each([
    [[], 'sampler'],
    [['repeat_penalty'], 'unknown'],
  ])(
    'does not blame a model that a penalty led astray before the fault (filtered: %j)',
    async (filtered, cause) => {
      const script = loadScript('prefers-space');
      const astray =
        'Again</think><|tool_calls_section_begin|><|tool_call_begin|>functions.execute_command:1<|tool_call_argument_begin|>{"command":';
      script.markers.push('Discard');
      Object.assign(script.next, chain('Well', ' now', ' then', astray, ' ".', 'git'), {
        '<think>': { Discard: 0.6, Well: 0.4 },
      });
      const server = await startLlamaServer({ build: 9222, script, args: ['--repeat-penalty', '2'] });
      const swap = await swapStandIn(server.url, filtered);
      swap.running = true;
      const proof = await prove(
        await recordFault(swap, scriptedRequest({ messages: [user('Discard it.')] })),
        swap,
      );
      expect([proof.runs[2].faulty, proof.cause]).toEqual([true, cause]);
    },
  );

  test('finds a sampler that the server does not show, and gives no odds that left it out', async () => {
    const args = ['--xtc-probability', '1', '--xtc-threshold', '0.015', '-v'];
    const server = await startLlamaServer({ build: 9222, script: 'prefers-space', args });
    const url = await startRewriter(server, (answer) => answer.replace(/"xtc_probability":[\d.]+,/g, ''));
    const file = await recordFault({ url }, scriptedRequest({ temperature: 0.8, min_p: 0, top_p: 1 }));
    const { cause, summary, runs, remedies } = await prove(file, { url });
    expect([cause, remedies[0].set]).toEqual(['sampler', { xtc_probability: 0 }]);
    expect([summary, ...runs.map(({ odds }) => odds)].join()).not.toMatch(/%|0\.\d/);
  });

  test("names the template's line where no setting cures it", async () => {
    const script = withTemplate("{{ m.content or '' }}", "{{ '' if m.role == 'user' else m.content or '' }}");
    const { cause, remedies } = await proveOn(script, afterCall('ls'));
    expect(cause).toBe('template');
    expect(remedies).toEqual([
      { summary: expect.stringMatching(/^No setting.*its line 2/), faults: 1, trials: 1 },
    ]);
  });
});

describeWith(['llama-7423'], 'a proof of a grammar with no space', () => {
  test('ends in the guard, and names the rule', async () => {
    const { cause, remedies } = await proveOn('prefers-compact', scriptedRequest(), 7423, ['-v']);
    expect(cause).toBe('grammar');
    expect(remedies).toEqual([
      expect.objectContaining({
        fix: expect.objectContaining({
          hooks: [{ hook: 'guard', rules: ['anomalous-prefix', 'grammar-override'] }],
        }),
        faults: 0,
        trials: 20,
      }),
      { summary: expect.stringMatching(/^For a lasting cure.*grammar's rule `/), faults: 0, trials: 0 },
    ]);
  });
});

test.each([
  [
    '/v1/chat/completions',
    (command) => ({ messages: [user('.hidden'), calling(['a', command]), result('a', '{"command":".x"}')] }),
  ],
  [
    '/v1/messages',
    (command) => ({
      messages: [
        {
          role: 'assistant',
          content: [{ type: 'tool_use', id: 'a', name: 'bash', input: { command, cwd: '.' } }],
        },
      ],
    }),
  ],
  [
    '/v1/responses',
    (command) => ({
      input: [
        {
          type: 'function_call',
          call_id: 'a',
          name: 'bash',
          arguments: JSON.stringify({ command, cwd: '.' }),
        },
      ],
    }),
  ],
])('a history for %s loses the stray start of that argument, and nothing else', (path, bodyWith) => {
  const requestWith = (command) => ({ path, body: JSON.stringify(bodyWith(command)) });
  const finding = { stray: '.', argument: 'command' };
  expect(JSON.parse(withoutStray(requestWith('.git log'), finding).body)).toEqual(bodyWith('git log'));
  expect(withoutStray(requestWith('git log'), finding)).toBeUndefined();
});
