import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { doctor } from '../../src/app/doctor';
import { AWKWARD_VALUE, NESTED_VALUE } from '../../src/experiments/doctor/requests';
import { checkSampler } from '../../src/experiments/doctor/sampler';
import { call, proxyTo } from '../proxy/harness';
import { runCli } from '../support/cli';
import { freePort, scratchDir } from '../support/files';
import { startLlamaServer } from '../support/llama-server';
import { ollamaScript, startOllama } from '../support/ollama';
import { describeWith } from '../support/programs';
import { chain, loadScript, scriptedRequest } from '../support/scripted-model';
import { startRewriter, startStandIn } from '../support/stand-in';

const env = { LLAMA_SERVER_SLOTS_DEBUG: '1' };
const examine = (url, request?) =>
  doctor({ upstream: { url }, request }, { signal: new AbortController().signal });
const having = (wanted, { checks }) => checks.filter(({ status }) => status === wanted).map(({ id }) => id);
const OF_PROMPT = ['tools', 'calls', 'results', 'reasoning'];

/** Notes each request on its way to a real server, and may change the answer or hide a route. */
async function watched(server, change = (answer, _request) => answer) {
  const seen: { path: string; body }[] = [];
  const url = await startRewriter(server, (answer, asked) => (seen.push(asked), change(answer, asked)));
  return { url, seen };
}

function withTemplate(from, to) {
  const script = loadScript('prefers-space');
  expect(script.template).toContain(from);
  return { ...script, template: script.template.replace(from, to) };
}

/** A model that makes this call whatever it is asked. */
function calling(name, json) {
  const script = loadScript('prefers-space');
  const call = ['<|tool_call_begin|>', `functions.${name}`, ':', '0', '<|tool_call_argument_begin|>', json];
  return { ...script, next: { ...script.next, ...chain(...call, '<|tool_call_end|>') } };
}

test.each([
  [{}, 'passed'],
  [{ temperature: 1, min_p: 0, top_p: 1 }, 'passed'],
  [{ repeat_penalty: 1.100000023841858 }, 'passed'],
  [{ repeat_penalty: 1.5, repeat_last_n: 0 }, 'passed'],
  [{ dry_multiplier: 0.8, xtc_probability: 0, samplers: ['top_k', 'temperature'] }, 'passed'],
  [{ mirostat: 2 }, 'not-checked'],
  [{ dry_multiplier: 0 }, 'not-checked'],
  [{ dry_multiplier: 0, xtc_probability: 0 }, 'passed'],
  [{ dry_multiplier: 0.8 }, 'fault'],
  [{ repeat_penalty: 1.3, temperature: 0 }, 'fault'],
  [{ xtc_probability: 0.5 }, 'fault'],
  [{ temperature: 1.8 }, 'fault'],
])('the sampler with %j: %s', (settings, status) => {
  const stock = { temperature: 0.8, top_k: 40, top_p: 0.95, min_p: 0.05 };
  expect(checkSampler({ ...stock, ...settings }, true, () => '').status).toBe(status);
});

describeWith(['llama-7423', 'llama-9222'], 'the doctor', () => {
  test.each([7423, 9222] as const)('finds b%i healthy, in at most 30 requests', async (build) => {
    const { url, seen } = await watched(await startLlamaServer({ build, script: 'prefers-space', env }));
    const result = await examine(url);
    expect(result).toMatchObject({ healthy: true, findings: [] });
    expect(having('not-checked', result)).toEqual(['awkward', 'nested']);
    expect(seen.length).toBeLessThanOrEqual(30);
  });

  test.each([
    ['awkward', 'execute_command', `{"command": ${JSON.stringify(AWKWARD_VALUE)}}`],
    ['nested', 'save_plan', JSON.stringify(NESTED_VALUE)],
  ])('passes %s values that arrive', async (id, name, json) => {
    const { url } = await startLlamaServer({ build: 9222, script: calling(name, json), env });
    const result = await examine(url);
    expect(result.findings).toEqual([]);
    expect(having('passed', result)).toContain(id);
  });

  test.each([
    ['tools', '{{ tools | tojson }}', ''],
    [
      'calls',
      '{%- if m.tool_calls %}',
      "{%- if m.tool_calls and m.tool_calls[0].id != 'functions.execute_command:0' %}",
    ],
    ['results', "{{ m.content or '' }}", "{{ m.content or '' if m.role != 'tool' else '' }}"],
    ['reasoning', "{{ m.reasoning_content or '' }}", ''],
    ['prefix', 'tool_declare', 'tool_declare {{ messages | length }}'],
    ['prefix', 'tool_declare', "tool_declare {{ strftime_now('%H:%M') }}"],
  ])('blames the template for %s', async (id, from, to) => {
    const { url } = await startLlamaServer({ build: 9222, script: withTemplate(from, to), env });
    const result = await examine(url);
    expect(having('fault', result)).toEqual([id]);
    expect(result.findings.map(({ cause }) => cause)).toEqual(['template']);
  });

  test('finds a grammar that demands a space which the template does not write', async () => {
    const script = withTemplate(
      '{%- if c.function.arguments is string %}{{ c.function.arguments }}{% else %}{{ c.function.arguments | tojson }}{% endif %}',
      `{%- set json = c.function.arguments if c.function.arguments is string else c.function.arguments | tojson %}{{ json.split('": ') | join('":') }}`,
    );
    const result = await examine((await startLlamaServer({ build: 7423, script, env })).url);
    expect(result.findings).toMatchObject([
      { cause: 'grammar', message: 'The grammar demands a space after `":`, and the template writes none' },
    ]);
  });

  test("finds a grammar with no space where the template writes one, as the fork's had", async () => {
    const server = await startLlamaServer({ build: 7423, script: 'prefers-space', env });
    const { url } = await watched(server, (answer, { path }) =>
      path === '/slots' ? answer.replaceAll(String.raw`\\\": \"`, String.raw`\\\":\"`) : answer,
    );
    expect((await examine(url)).checks).toContainEqual(
      expect.objectContaining({
        status: 'fault',
        detail: 'The template writes a space after `":`, and the grammar forbids it.',
      }),
    );
  });

  test('does not blame the grammar where only the history has another form', async () => {
    const script = withTemplate(':{{ loop.index0 }}', ':#{{ loop.index0 }}');
    const result = await examine((await startLlamaServer({ build: 7423, script, env })).url);
    expect(result.findings).toEqual([]);
    expect(having('not-checked', result)).toContain('grammar');
  });

  test('finds the stray dot even where the grammar is hidden', async () => {
    const result = await examine((await startLlamaServer({ build: 7423, script: 'prefers-compact' })).url);
    expect(result.healthy).toBe(false);
    expect(result.findings.map(({ rule }) => rule)).toEqual(['anomalous-prefix']);
    expect(having('not-checked', result)).toEqual(['grammar']);
  });

  test('finds tools switched off, and stops at a server that refuses everything', async () => {
    const server = await startLlamaServer({
      build: 9222,
      script: 'prefers-space',
      args: ['--no-jinja', '--chat-template', 'chatml'],
    });
    expect((await examine(server.url)).findings).toMatchObject([{ kind: 'no-tools' }]);
    const { url } = await watched(server, (answer, { path }) => (path.includes('chat') ? null : answer));
    await expect(examine(url)).rejects.toMatchObject({ code: 'server-refused' });
  });

  test('passes nothing that a plain server hides, and finds calls that differ when streamed', async () => {
    const server = await startLlamaServer({ build: 9222, script: 'prefers-space' });
    const plain = (change) =>
      watched(server, (answer, { path, body }) => (path.startsWith('/v1/') ? change(answer, body) : null));
    const sound = await examine((await plain((answer) => answer)).url);
    expect(having('passed', sound)).toEqual(['call', 'streaming']);
    expect(sound.healthy).toBe(true);
    const odd = await plain((answer, body) =>
      body.stream ? answer.replace(' checkout', ' switch') : answer,
    );
    expect(having('fault', await examine(odd.url))).toEqual(['streaming']);
    expect(odd.seen.length).toBeLessThanOrEqual(30);
    let streams = 0;
    const unsteady = await plain((answer, body) =>
      body.stream && ++streams <= 4 ? answer.replace(' checkout', ' switch') : answer,
    );
    expect(having('fault', await examine(unsteady.url))).toEqual([]);
  });

  test('sends no 31st request to a server that needs more', async () => {
    const server = await startLlamaServer({ build: 9222, script: 'prefers-space', env });
    const many = JSON.stringify(Array.from({ length: 40 }, (_, id) => id + 65));
    const { url, seen } = await watched(server, (answer) =>
      answer.replace(/"preserved_tokens":\[.*?\]/g, `"preserved_tokens":${many}`),
    );
    const result = await examine(url);
    expect(seen.length).toBeLessThanOrEqual(30);
    expect(having('passed', result)).toEqual(expect.arrayContaining([...OF_PROMPT, 'grammar', 'call']));
  });

  test("takes a request in Anthropic's or the Responses form", async () => {
    const { url } = await startLlamaServer({ build: 9222, script: 'prefers-space', env });
    const { messages, tools } = scriptedRequest();
    const { parameters, ...tool } = tools[0].function;
    for (const request of [
      { system: 'Be brief.', max_tokens: 900, messages, tools: [{ ...tool, input_schema: parameters }] },
      { input: messages, tools: [{ type: 'function', ...tool, parameters }] },
    ]) {
      const result = await examine(url, request);
      expect(result.findings).toEqual([]);
      expect(having('not-checked', result)).toEqual(['awkward', 'nested']);
    }
  });

  test("blames the agent for a request that outgrows one slot's context", async () => {
    const args = ['-c', '4096', '-np', '2'];
    const { url } = await startLlamaServer({ build: 9222, script: 'prefers-space', args });
    const kindOf = async (fields) =>
      (await examine(url, scriptedRequest(fields))).findings.find(({ rule }) => rule === 'context-overflow');
    expect(await kindOf({ max_tokens: 1000 })).toBeUndefined();
    expect(await kindOf({ max_tokens: 2000 })).toMatchObject({
      kind: 'size-unknown-to-agent',
      cause: 'client',
      advice: expect.stringContaining('2,048 tokens'),
    });
    const messages = [{ role: 'user', content: 'Q'.repeat(3000) }];
    expect(await kindOf({ messages })).toMatchObject({ kind: 'prompt-too-long', cause: 'client' });
  });

  test('keeps its results when it is cancelled', async () => {
    const upstream = await startLlamaServer({ build: 9222, script: 'prefers-space', env });
    const stop = new AbortController();
    const onProgress = (_, fraction) => void (fraction > 0 && stop.abort());
    const result = await doctor({ upstream }, { signal: stop.signal, onProgress });
    expect(result).toMatchObject({ healthy: false, cancelled: true });
    expect(having('passed', result)).toEqual([
      'tools',
      'calls',
      'results',
      'grammar',
      'prefix',
      'context',
      'overflow',
      'sampler',
    ]);
  });

  test("uses only the user's tools and prompt, publishes neither, and exits by the result", async () => {
    const server = await startLlamaServer({ build: 9222, script: 'prefers-space', env });
    const { url, seen } = await watched(server);
    const messages = [{ role: 'user', content: 'Reset /home/ada/payroll now.' }];
    const run = (fields, ...flags) => {
      const file = join(scratchDir(), 'request.json');
      writeFileSync(file, JSON.stringify(scriptedRequest({ messages, ...fields })));
      return runCli(['doctor', '--upstream', url, '--request', file, '--api-key', 'sk-private', ...flags]);
    };
    const dry = await run({ dry_multiplier: 0.8 });
    expect(dry.code).toBe(1);
    expect(dry.stdout).toContain('| The sampler spares copies | **fault** | passed | `dry_multiplier: 0.8`');
    expect(dry.stdout).not.toMatch(/payroll|sk-private|127\.0|execute_command|checkout/);
    const generated = seen.filter(({ path }) => path.includes('completions'));
    // Three for the checks, and as many again under the fix.
    expect(generated).toHaveLength(6);
    for (const { body } of generated)
      expect(body).toMatchObject({ messages, tools: scriptedRequest().tools });

    const sound = await run({}, '--json');
    expect([sound.code, JSON.parse(sound.stdout).findings]).toEqual([0, []]);
    expect(await run({ tools: undefined })).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('needs messages and tools'),
    });
    expect((await runCli(['doctor', '--upstream', String(await freePort())])).code).toBe(2);
  });
});

describeWith(['ollama'], 'the doctor on Ollama', () => {
  test("checks the prompt, and holds the model's own slip against nobody", async () => {
    const { url, seen } = await watched(await startOllama({ scripted: ollamaScript() }));
    const result = await examine(url);
    expect(having('passed', result)).toEqual([
      'tools',
      'calls',
      'results',
      'prefix',
      'context',
      'sampler',
      'streaming',
    ]);
    expect(having('fault', result)).toEqual(['overflow']);
    expect(result.findings[0]).toMatchObject({
      kind: 'cuts-silently',
      cause: 'server',
      advice: expect.stringMatching(/num_ctx.*2,048 tokens/),
    });
    expect(result.findings).toContainEqual(
      expect.objectContaining({
        kind: 'repeat_penalty',
        advice: expect.stringContaining('`PARAMETER repeat_penalty`'),
      }),
    );
    expect(seen.length).toBeLessThanOrEqual(30);

    const { messages, tools } = scriptedRequest();
    const roomy = await examine(url, { messages, tools, options: { num_ctx: 16_384 } });
    expect(roomy.healthy).toBe(true);
    expect(roomy.findings).toContainEqual(
      expect.objectContaining({ kind: 'cuts-silently', severity: 'note' }),
    );
  });
});

describeWith(['llama-9222'], 'while an agent is being recorded', () => {
  test('the doctor asks for no reply', async () => {
    let release;
    const held = await startStandIn((request, reply) => {
      if (request.url !== '/v1/chat/completions') return void reply.writeHead(404).end();
      release = () => reply.end('{}');
    });
    const proxy = await proxyTo(held);
    const agent = call(proxy.url, scriptedRequest());
    await expect.poll(() => release && proxy.files('turn-started').length, { timeout: 20_000 }).toBe(1);
    const { url, seen } = await watched(await startLlamaServer({ build: 9222, script: 'prefers-space' }));
    const replies = () => seen.filter(({ path }) => path === '/v1/chat/completions').length;
    const examined = doctor(
      { upstream: { url }, capture: proxy.out },
      { signal: new AbortController().signal },
    );
    await sleep(1500);
    expect(replies()).toBe(0);
    release();
    await Promise.all([agent, examined]);
    expect(replies()).toBeGreaterThan(0);
  });
});
