import { once } from 'node:events';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished, test, vi } from 'vitest';
import { prove } from '../../src/app/prove';
import { openRequest } from '../../src/backends/client';
import { proveFinding } from '../../src/experiments/tasks';
import { readFix } from '../../src/hooks/fix-file';
import { call, ofType, proxyTo } from '../proxy/harness';
import { runCli } from '../support/cli';
import { scratchDir } from '../support/files';
import { startLlamaServer } from '../support/llama-server';
import { startOllama } from '../support/ollama';
import { describeWith } from '../support/programs';
import { user } from '../support/runs';
import { chain, scriptedRequest } from '../support/scripted-model';
import { startStandIn } from '../support/stand-in';
import { readTurn } from '../support/turns';
import { recordFault, withTemplate } from './planted';
import { caller, RESULTS, TOOLS, worker } from './templates';

const TASK = {
  model: 'worker',
  messages: [user('Count the barrels anew.')],
  tools: TOOLS,
  temperature: 0,
  max_tokens: 200,
};

/** An agent's loop. It gives the tools that were called in each turn, or the answer, and the history. */
async function work(url: string, fields = {}, turns = 3) {
  const messages: object[] = [...TASK.messages];
  const steps: string[] = [];
  while (steps.length < turns) {
    const { message } = JSON.parse((await call(url, { ...TASK, ...fields, messages })).text).choices[0];
    const calls = message.tool_calls ?? [];
    steps.push(calls.map(({ function: { name } }) => name).join() || message.content);
    if (calls.length === 0) break;
    messages.push(
      message,
      ...calls.map(({ id, function: { name } }) => ({
        role: 'tool',
        tool_call_id: id,
        content: RESULTS[name],
      })),
    );
  }
  return { steps, messages };
}

async function proven(server, request: object = TASK) {
  const saveFix = join(scratchDir(), 'fix.json');
  const file = await recordFault(server, request);
  const { result } = await prove(file, { upstream: server.url, saveFix });
  const fix = readFix(saveFix);
  const fixed = await proxyTo(server.url, { fixes: [fix] });
  return { ...result, file, saveFix, hooks: fix.hooks.map(({ hook }) => hook), fixed };
}

const ALL_STEPS = ['read', 'edit', 'Done.'];

describeWith(['llama-9222'], 'a template that loses something', () => {
  test.each([
    { lost: ['calls'], hooks: ['guard', 'one-call', 'write-calls'] },
    { lost: ['tools'], hooks: ['guard', 'one-call', 'write-tools'] },
    { lost: ['calls', 'speaker of results'], hooks: ['guard', 'one-call', 'write-calls', 'write-results'] },
    { lost: ['tools', 'speaker of results'], hooks: ['guard', 'one-call', 'write-tools'] },
    {
      lost: ['tools', 'calls', 'results'],
      hooks: ['guard', 'one-call', 'write-tools', 'write-calls', 'write-results'],
    },
    { lost: [], space: '', hooks: ['guard', 'one-call'] },
  ])(
    '$lost: the fix from the first turn holds for later ones, and so does the mended template',
    async ({ lost, space, hooks }) => {
      const script = worker(lost, { space });
      const server = await startLlamaServer({ build: 9222, script, env: { LLAMA_SERVER_SLOTS_DEBUG: '1' } });
      expect((await work(server.url)).steps).not.toEqual(ALL_STEPS);
      const proof = await proven(server);
      expect(proof).toMatchObject({ cause: 'template', hooks });
      expect((await work(proof.fixed.url)).steps).toEqual(ALL_STEPS);

      const prompts = (await proof.fixed.turns(3)).map((records) =>
        ofType(records, 'prompt').text.replace(/<\|\w+\|>$/, ''),
      );
      expect(prompts[2].slice(0, prompts[1].length)).toBe(prompts[1]);
      const isLabelled = (prompt) =>
        prompt.includes(`user\nYour call returned:\n${RESULTS.read}\n\nDo the remaining`);
      expect(isLabelled(prompts[1])).toBe(hooks.includes('write-results'));
      const left = proof.fixed.files('turn-ended').flatMap((file) => readTurn(file).findings);
      expect(left.filter(({ mended, severity }) => !mended && severity !== 'note')).toEqual([]);

      const mended = await startLlamaServer({
        build: 9222,
        script,
        args: ['--chat-template-file', proof.templateFile!],
      });
      const plain = await proxyTo(mended.url);
      expect((await work(plain.url)).steps).toEqual(ALL_STEPS);
      expect(isLabelled(ofType((await plain.turns(3))[1], 'prompt').text)).toBe(isLabelled(prompts[1]));
    },
  );

  test('another fault in a call that the fix delivers is proven under that fix', async () => {
    const script = worker(['calls']);
    const [read] = Object.keys(script.next['<|read|>']);
    const invented = read.replace('read', 'peek');
    Object.assign(script.next, {
      '<|read|>': { [read]: 0.8, [invented]: 0.2 },
      [invented]: script.next[read],
    });
    const server = await startLlamaServer({ build: 9222, script });
    const { fixed, saveFix } = await proven(server);
    const xtc = { temperature: 1, xtc_probability: 1, xtc_threshold: 0.1, min_p: 0, top_p: 1 };
    await work(fixed.url, xtc, 1);
    await fixed.turns(1);
    const { result } = await prove(fixed.files('turn-ended')[0], { upstream: server.url, saveFix });
    expect(result).toMatchObject({ cause: 'sampler', finding: { rule: 'unknown-tool' } });
    const twice = await proxyTo(server.url, { fixes: [readFix(saveFix)] });
    expect((await work(twice.url, xtc)).steps).toEqual(ALL_STEPS);
  });

  test.each([
    { lost: ['calls'], hooks: ['guard', 'one-call', 'write-calls'] },
    { lost: [], hooks: undefined },
  ])(
    '$lost: a model that only talks of its call gets a fix just for the template',
    async ({ lost, hooks }) => {
      const script = worker(lost);
      const talk =
        'I will read it:\n```json\n{"name": "read", "arguments": {"path": "a"}}\n```\nSay where it is.';
      script.template = script.template.replace(
        "{%- elif 'properties'",
        "{%- elif 'Chat' in shown %}<|lost|>$&",
      );
      Object.assign(script.next, chain('<|lost|>', talk, '<|im_end|>'));
      const server = await startLlamaServer({ build: 9222, script });
      const file = await recordFault(server, { ...TASK, messages: [user('Chat about the barrels.')] });
      const { result } = await prove(file, { upstream: server.url });
      expect(result.cause).not.toBe('template');
      expect(result.remedies[0].summary).toContain('No setting');
      expect(result.fix?.hooks.map(({ hook }) => hook)).toEqual(hooks);
      if (result.fix === null) return;
      expect(result.remedies[1].summary).toMatch(/0 of 20 replies were bad.*did not cure this reply/);
      const fixed = await proxyTo(server.url, { fixes: [result.fix] });
      expect((await work(fixed.url)).steps).toEqual(ALL_STEPS);
    },
  );

  test('the model is not blamed for the markers of a call that came as text', async () => {
    const server = await startLlamaServer({ build: 9222, script: worker(['calls']) });
    const file = await recordFault(server, { ...TASK, stop: ['</tool_call>'] });
    const { id } = readTurn(file).findings.find(({ rule }) => rule === 'leaked-marker');
    expect((await prove(file, { upstream: server.url, finding: id })).result.cause).toBe('template');
  });

  test('the fix holds unstreamed, where the server lists no tokens for the text before the stop string', async () => {
    const server = await startLlamaServer({ build: 9222, script: withTemplate('{{ tools | tojson }}', '') });
    const { fixed, hooks } = await proven(server, scriptedRequest());
    expect(hooks).toContain('one-call');
    const { message } = JSON.parse((await call(fixed.url, scriptedRequest({ stream: false }))).text)
      .choices[0];
    expect(message.tool_calls).toMatchObject([{ function: { arguments: '{"command": "git checkout -f"}' } }]);
  });

  test('results alone: only they are written, and a template of the user’s own is kept', async () => {
    const server = await startLlamaServer({ build: 9222, script: worker(['results']) });
    const { messages } = await work(server.url, {}, 1);
    const file = await recordFault(server, { ...TASK, messages });
    const cwd = scratchDir();
    writeFileSync(join(cwd, 'fix.jinja'), 'mine');
    const { stdout } = await runCli(['prove', file, '--upstream', server.url, '--save-fix', 'fix.json'], {
      cwd,
    });
    expect(stdout).toContain('has not been run');
    expect(stdout).toContain('--chat-template-file fix-2.jinja');
    expect(readFileSync(join(cwd, 'fix.jinja'), 'utf8')).toBe('mine');
    expect(existsSync(join(cwd, 'fix-2.jinja'))).toBe(true);
    const fix = readFix(join(cwd, 'fix.json'));
    expect(fix.hooks).toEqual([{ hook: 'write-results' }]);
    expect((await work((await proxyTo(server.url, { fixes: [fix] })).url)).steps).toEqual(ALL_STEPS);
  });

  test('a model that edits before it has the file is given one call a turn, beside the agent’s own stop strings', async () => {
    const server = await startLlamaServer({ build: 9222, script: worker([], { rushes: true }) });
    const fields = { parallel_tool_calls: true, stop: 'END' };
    expect((await work(server.url, fields, 1)).steps).toEqual(['read,edit']);
    const proof = await proven(server, { ...TASK, ...fields });
    expect(proof).toMatchObject({
      cause: 'model',
      hooks: ['one-call'],
      finding: { kind: 'unseen-result' },
      templateFile: null,
    });
    expect((await work(proof.fixed.url, fields)).steps).toEqual(ALL_STEPS);
    await work(proof.fixed.url, { tools: undefined });
    const stops = (await proof.fixed.turns(4)).map(
      (records) => JSON.parse(ofType(records, 'request').body).stop,
    );
    expect(stops.slice(2)).toEqual([['END', '</tool_call>'], undefined]);
  });

  test('a server that ignores parallel_tool_calls is held to one call', async () => {
    const server = await startLlamaServer({ build: 9222, script: worker([], { rushes: true }) });
    const url = await startStandIn(async (request, reply) => {
      const body = (await text(request)).replace('"parallel_tool_calls":false', '"parallel_tool_calls":true');
      const [answer] = await once(
        openRequest(server, { method: request.method!, target: request.url! }).end(body),
        'response',
      );
      answer.pipe(reply.writeHead(answer.statusCode, answer.headers));
    });
    const fields = { parallel_tool_calls: false };
    const proof = await proven({ url }, { ...TASK, ...fields });
    expect(proof).toMatchObject({
      cause: 'server',
      hooks: ['one-call'],
      finding: { kind: 'parallel-calls-off' },
    });
    expect((await work(proof.fixed.url, fields)).steps).toEqual(ALL_STEPS);
  });

  test('on a slow server, a sampled proof ends as soon as the counts are plainly apart', async () => {
    const server = await startLlamaServer({ build: 9222, script: worker(['calls']) });
    const file = await recordFault(server, { ...TASK, temperature: 0.8 });
    let now = performance.now();
    const clock = vi.spyOn(performance, 'now').mockImplementation(() => now);
    onTestFinished(() => clock.mockRestore());
    const asked: string[] = [];
    const onProgress = (message) => void (asked.push(message), (now += 10_000));
    const { remedies } = await proveFinding(file, undefined, {
      upstream: server,
      signal: new AbortController().signal,
      onProgress,
    });
    expect(remedies).toMatchObject([
      { summary: expect.stringContaining('0 of 5 replies were bad, against 5 of 5') },
    ]);
    expect(asked.filter((message) => message.includes(' in all'))).toHaveLength(10);
  });
});

describeWith(['ollama'], 'a model for which Ollama has no template', () => {
  test('gets its whole prompt written, and a Modelfile that does the same', async () => {
    const server = await startOllama({});
    await server.create(
      'worker',
      caller(),
      'FROM ./model.gguf\nPARAMETER num_thread 1\nPARAMETER num_ctx 2048\nPARAMETER stop END\nPARAMETER top_p 0.7',
    );
    const proof = await proven(server);
    expect(proof).toMatchObject({
      cause: 'template',
      hooks: ['guard', 'one-call', 'write-tools', 'write-calls', 'write-results', 'write-prompt', 'set'],
    });
    const later =
      /<tools>\n.*"read".*\n.*"edit"[^]*anew.<\|im_end\|>\n<\|im_start\|>assistant\n<tool_call>.?.*cellar.txt[^]*user\nYour call returned:\nThe cellar holds seven barrels\n\nDo the remaining[^<]*<\|im_end\|>\n<\|im_start\|>assistant\n$/s;
    expect((await work(proof.fixed.url, {}, 2)).steps).toEqual(['read', 'read']);
    const [, second] = await proof.fixed.turns(2);
    expect(ofType(second!, 'prompt').text).toMatch(later);
    // The agent sent a temperature, and no `top_p`.
    expect(JSON.parse(ofType(second!, 'request').body)).toMatchObject({
      stop: ['</tool_call>', 'END', '<|im_start|>'],
      temperature: 0,
      top_p: 0.7,
    });

    await server.create('mended', caller(), readFileSync(proof.templateFile!, 'utf8'));
    const plain = await proxyTo(server.url);
    expect((await work(plain.url, { model: 'mended' }, 2)).steps).toEqual(['read', 'read']);
    expect(ofType((await plain.turns(2))[1]!, 'prompt').text).toMatch(later);
  });

  test('that can reason starts each reply with empty reasoning, and is told its opener', async () => {
    const server = await startOllama({});
    const script = { ...caller(), markers: [...caller().markers, '<think>', '</think>'] };
    await server.create(
      'worker',
      script,
      'FROM ./model.gguf\nPARAMETER num_thread 1\nPARAMETER num_ctx 2048',
    );
    const proof = await proven(server);
    expect(proof.remedies[0].summary).toContain('no reasoning');
    await server.create('mended', script, readFileSync(proof.templateFile!, 'utf8'));
    for (const [proxy, model] of [
      [proof.fixed, 'worker'],
      [await proxyTo(server.url), 'mended'],
    ] as const) {
      await work(proxy.url, { model }, 2);
      const { text: prompt } = ofType((await proxy.turns(2))[1]!, 'prompt');
      expect(prompt.split('assistant\n<think>\n\n</think>\n')).toHaveLength(3);
      expect(prompt).toContain('Start every function call with <tool_call>,');
    }
  });
});
