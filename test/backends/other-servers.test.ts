import { buffer } from 'node:stream/consumers';
import { expect, it } from 'vitest';
import { chatRequest } from '../../src/apis/chat-body';
import { apiAt } from '../../src/apis/registry';
import { probeServer } from '../../src/backends/registry';
import { proveFinding, recoverTurn } from '../../src/experiments/tasks';
import { Transcript } from '../../src/storage/reading/transcript';
import { call, CHAT, proxyTo, SSE, steady } from '../proxy/harness';
import { fixture } from '../support/files';
import { startLlamaServer } from '../support/llama-server';
import { describeWith } from '../support/programs';
import { scriptedRequest } from '../support/scripted-model';
import { startStandIn } from '../support/stand-in';
import { swapStandIn } from '../support/swap-stand-in';

const read = (file) => Transcript.open(file, { follow: false }).turn(0);
const event = (data) => `data: ${JSON.stringify(data)}\n\n`;

describeWith(['llama-7423'], 'a stand-in for llama-swap, in front of llama-server', () => {
  it('shows grammar and proofs, and loads the model only for the agent', async () => {
    const server = await startLlamaServer({
      build: 7423,
      script: 'prefers-compact',
      env: { LLAMA_SERVER_SLOTS_DEBUG: '1' },
    });
    const swap = await swapStandIn(server.url);
    const upstream = { url: swap.url };
    const work = { upstream, signal: new AbortController().signal };
    expect((await probeServer(upstream)).summary).toContain('llama-swap with 6 models. None is running');
    expect(await probeServer(upstream, 'scripted')).toMatchObject({ router: true, grammar: 'unknown' });

    const proxy = await proxyTo(swap.url);
    swap.progress = true;
    await call(proxy.url, scriptedRequest());
    await proxy.turns(1);
    const second = await call(proxy.url, scriptedRequest());
    await proxy.turns(2);
    expect(steady(second.text)).toBe(steady((await call(server.url, scriptedRequest())).text));
    expect(await probeServer(upstream)).toMatchObject({ server: { flavor: 'mainline' }, grammar: 'visible' });
    const files = proxy.files('turn-ended');
    for (const turn of files.map(read)) {
      expect(turn.grammar?.text).toContain('root');
      expect(turn.message.reasoning).not.toContain('llama-swap');
    }
    await recoverTurn(files[0], work);
    expect(read(files[0]).unknownTokens).toBe(0);
    expect(await proveFinding(files[0], undefined, work)).toMatchObject({ cause: 'grammar' });

    swap.running = false;
    await expect(proveFinding(files[1], undefined, work)).rejects.toThrow('never makes it load');
    expect(swap.loads).toEqual([CHAT]);
  });

  it("follows a selector to the model that runs, and leaves a peer's requests untouched", async () => {
    const env = { LLAMA_SERVER_SLOTS_DEBUG: '1' };
    const swap = await swapStandIn(
      (await startLlamaServer({ build: 7423, script: 'prefers-compact', env })).url,
    );
    swap.running = true;
    const proxy = await proxyTo(swap.url);
    const requests = ['warm', 'far/away', 'away', 'remote'].map((model) => scriptedRequest({ model }));
    for (const request of requests) await call(proxy.url, request);
    await proxy.turns(requests.length);
    const [selected] = proxy.files('turn-ended').sort();
    expect(read(selected).grammar?.text).toContain('root');
    expect(swap.bodies.slice(1)).toEqual(requests.slice(1));
    const work = { upstream: { url: swap.url }, signal: new AbortController().signal };
    expect(await proveFinding(selected, undefined, work)).toMatchObject({ cause: 'grammar' });
    expect((await probeServer(work.upstream, 'pinned')).summary).toContain('pinned is not running');
  });
});

it("leaves llama-swap's loading messages out of the reasoning", () => {
  const turn = read(fixture('llama-swap', 'loading.tokens.jsonl'));
  expect(turn.message.reasoning).toBe('Discard local edits 🧹');
  expect(turn.notes.map(({ code }) => code)).toContain('loading-progress');
});

describeWith(['llama-9222'], 'a sleeping llama-server', () => {
  it('is not woken by Connect, which still checks the key', async () => {
    const args = ['--sleep-idle-seconds', '1', '--api-key', 'k'];
    const server = await startLlamaServer({ build: 9222, script: 'prefers-space', args });
    const headers = { authorization: 'Bearer k' };
    const sleeps = async () => (await (await fetch(`${server.url}/props`, { headers })).json()).is_sleeping;
    await expect.poll(sleeps, { timeout: 20_000 }).toBe(true);
    await expect(probeServer({ url: server.url })).rejects.toMatchObject({ code: 'server-unauthorized' });
    expect((await probeServer({ url: server.url, apiKey: 'k' })).summary).toContain('asleep');
    expect(await sleeps()).toBe(true);
    expect(server.log()).not.toContain('exiting sleeping');
  });
});

it('connects to another OpenAI-compatible server, and shows the probabilities that the agent asked for', async () => {
  const chunk = (token, p) => {
    const entry = { token, logprob: Math.log(p) };
    return event({
      choices: [{ delta: { content: token }, logprobs: { content: [{ ...entry, top_logprobs: [entry] }] } }],
    });
  };
  const reply = `${chunk('Hi', 0.5)}${chunk(' you', 0.25)}${event({ choices: [{ delta: {}, finish_reason: 'stop' }] })}data: [DONE]\n\n`;
  const bodies = [];
  const url = await startStandIn(async (incoming, response) => {
    if (incoming.url === '/v1/models') return response.end('{"data":[{"id":"m"}]}');
    if (incoming.url !== CHAT) return response.writeHead(404).end();
    bodies.push(String(await buffer(incoming)));
    response.writeHead(200, SSE).end(reply);
  });
  const probe = await probeServer({ url });
  expect(probe.summary).toMatch(/OpenAI-compatible server with 1 model.*not available/);

  const proxy = await proxyTo(url);
  const body = { model: 'm', messages: [], stream: true, logprobs: true };
  expect((await call(proxy.url, body)).text).toBe(reply);
  await proxy.turns(1);
  expect(bodies).toEqual([JSON.stringify(body)]);
  const { tokens, findings } = read(proxy.files('turn-ended')[0]);
  expect([tokens.at(0).p, tokens.at(1).p, findings]).toEqual([0.5, 0.25, []]);
});

const owned = (owned_by, more = {}) => ({ id: 'm', owned_by, ...more });
const IN_LM_STUDIO = [
  { id: 'e', type: 'embeddings', state: 'loaded', loaded_context_length: 2048 },
  { id: 'm', type: 'llm', state: 'loaded', max_context_length: 131072, loaded_context_length: 4096 },
];

it.each([
  ['vLLM', [owned('vllm', { max_model_len: 4096 })], 4096, '--max-model-len'],
  ['SGLang', [owned('sglang', { max_model_len: 4096 })], 4096, '--context-length'],
  ['LM Studio', [owned('organization_owner')], 4096, 'Context Length'],
  ['an OpenAI-compatible server', [owned('vllm', { max_model_len: 4096 }), owned('openai')], null, 'context'],
])('knows %s by its models, with its context size and its words', async (name, models, size, words) => {
  const bodies = [];
  const url = await startStandIn(async (incoming, response) => {
    const data = { '/v1/models': models, '/api/v0/models': IN_LM_STUDIO }[incoming.url];
    if (data) return response.end(JSON.stringify({ data }));
    if (incoming.url !== CHAT) return response.writeHead(404).end();
    bodies.push(JSON.parse(String(await buffer(incoming))));
    response
      .writeHead(400)
      .end('{"error":{"message":"This model\'s maximum context length is 4096 tokens."}}');
  });
  expect((await probeServer({ url })).summary).toContain(`Found ${name} with`);
  const proxy = await proxyTo(url);
  const request = scriptedRequest({ model: 'm' });
  await call(proxy.url, request);
  await proxy.turns(1);
  const { context, findings } = read(proxy.files('turn-ended')[0]);
  expect([bodies, context.size]).toEqual([[request], size]);
  expect(findings[0].advice).toContain(words);
});

it.each([
  ['fork', 'Be brief.'],
  ['mainline', 'x-anthropic-billing-header: cch=fffff;Be brief.'],
])("gives Claude Code's system prompt as %s reads it", (flavor, content) => {
  const system = ['x-anthropic-billing-header: cch=a1b2c;', 'Be brief.'].map((text) => ({
    type: 'text',
    text,
  }));
  const chat = chatRequest(apiAt('/v1/messages'), { system, messages: [] }, { type: 'server', flavor });
  expect(chat.messages).toEqual([{ role: 'system', content }]);
});
