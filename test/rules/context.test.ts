import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { beforeAll, expect, test } from 'vitest';
import { check } from '../../src/app';
import { detectServer } from '../../src/backends/registry';
import { call, CHAT, proxyTo } from '../proxy/harness';
import { runCli } from '../support/cli';
import { scratchDir } from '../support/files';
import { startLlamaServer } from '../support/llama-server';
import { ollamaScript, startOllama } from '../support/ollama';
import { describeWith } from '../support/programs';
import { calling, result } from '../support/runs';
import { scriptedRequest } from '../support/scripted-model';
import { startStandIn } from '../support/stand-in';

/** Each of its characters is a token of the scripted models. */
const filler = (tokens) => [{ role: 'user', content: 'Q'.repeat(tokens) }];
const kinds = ({ findings }) =>
  findings
    .filter(({ rule }) => rule !== 'anomalous-prefix')
    .map(({ under, severity, kind, cause }) => `${under ? '> ' : ''}${severity} ${kind} ${cause}`);
const sizeOf = async (upstream, model?) =>
  (await detectServer(upstream, model, new AbortController().signal)).facts.server.contextSize;

async function record(upstream, body, path = CHAT) {
  const proxy = await proxyTo(upstream);
  await call(proxy.url, body, { path });
  await proxy.turns(1);
  return (await check(proxy.files('turn-ended')[0])).turns[0];
}

describeWith(['llama-7423', 'llama-9222'], 'llama-server', () => {
  test.each([7423, 9222] as const)("b%i has one slot's size, and the agent overruns it", async (build) => {
    const server = await startLlamaServer({
      build,
      script: 'prefers-space',
      args: ['-c', '4096', '-np', '2'],
    });
    const ask = (tokens, fields = {}) =>
      record(server.url, scriptedRequest({ messages: filler(tokens), ...fields }));
    expect(await sizeOf(server)).toBe(2048);

    const roomy = await ask(10, { max_tokens: 32_000 });
    expect([roomy.context, kinds(roomy)]).toEqual([{ size: 2048, used: roomy.cache.prompt + 29 }, []]);
    const room = 2048 - roomy.cache.prompt + 10;

    expect(kinds(await ask(room - 60))).toEqual([]);
    const nearlyFull = await ask(room - 60, { max_tokens: 32_000 });
    expect(kinds(nearlyFull)).toEqual(['note nearly-full client']);
    expect(nearlyFull.findings[0].evidence[1]).toContain('32,000 tokens');
    expect(kinds(await ask(room - 3))).toEqual([
      'warning no-room-for-reply client',
      '> warning limit unknown',
    ]);

    const refused = await ask(room + 100);
    expect(refused.context).toEqual({ size: 2048, used: 2148 });
    expect(kinds(refused)).toEqual(['error prompt-too-long client', '> error context client']);
    expect(refused.findings[0].advice).toMatch(/^Tell the agent.*2,048 tokens.*`-c`/);
    const file = join(scratchDir(), 'report.zip');
    await runCli(['report', refused.file, '--out', file]);
    expect((await check(file)).turns[0].context).toEqual(refused.context);
  });
});

describeWith(['ollama'], 'Ollama', () => {
  let upstream;
  beforeAll(async () => void (upstream = await startOllama({ scripted: ollamaScript() })), 120_000);
  const ask = (messages, path = CHAT, fields = {}) =>
    record(
      upstream.url,
      { model: 'scripted', tools: scriptedRequest().tools, messages, stream: true, ...fields },
      path,
    );

  test('shows its size once the model is loaded, on every route', async () => {
    expect(await sizeOf(upstream, 'scripted')).toBeUndefined();
    const turn = await ask(filler(100));
    expect([turn.context.size, turn.context.used > 100, kinds(turn)]).toEqual([2048, true, []]);
    expect(await sizeOf(upstream, 'Scripted')).toBe(2048);
    expect((await ask(filler(10), '/api/chat', { options: { num_ctx: 512 } })).context.size).toBe(512);
    expect((await ask(filler(10), '/v1/messages', { max_tokens: 50, tools: [] })).context.size).toBe(2048);
  });

  test("drops the user's task", async () => {
    const turn = await ask([
      { role: 'user', content: 'Mend the failing test' },
      calling(['a', 'cat the.log']),
      result('a', 'Some line\n'.repeat(300)),
      calling(['b', 'git status']),
      result('b', 'Nothing to commit'),
    ]);
    expect([kinds(turn), turn.unchecked.includes('prompt')]).toEqual([['error cut server'], false]);
  });

  test('cuts a message that is too long, and a prompt that leaves the reply no room', async () => {
    expect(kinds(await ask(filler(3000)))).toEqual(['warning cut server']);
    const room = 2048 - (await ask(filler(1))).context.used;
    expect(kinds(await ask(filler(room)))).toEqual([]);
    expect(kinds(await ask(filler(room + 6)))).toEqual(['warning shifted server']);
  });
});

test.each([
  [700, ['warning cut server']],
  [400, []],
])('the fork reads 400 tokens of a prompt of %i, and shows it whole', async (tokens, findings) => {
  const messages = filler(700);
  const answers = {
    '/props': { model_name: 'm', n_ctx: 1024, default_generation_settings: { n_ctx: 512 } },
    '/slots': [],
    '/apply-template': { prompt: messages[0].content },
    '/tokenize': { tokens: Array(tokens).fill(1) },
    [CHAT]: {
      choices: [{ message: { content: 'Yes' }, finish_reason: 'stop' }],
      timings: { prompt_n: 100, predicted_n: 2, n_past: 401 },
    },
  };
  const url = await startStandIn(async (request, reply) => {
    if (request.method === 'POST') await json(request);
    reply
      .writeHead(200, { 'content-type': 'application/json' })
      .end(JSON.stringify(answers[request.url] ?? {}));
  });
  const turn = await record(url, { messages });
  expect([turn.context, kinds(turn)]).toEqual([{ size: 512, used: 402 }, findings]);
});
