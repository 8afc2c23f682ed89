import { statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { beforeAll, expect, it } from 'vitest';
import { repeat } from '../../src/app';
import { probeServer } from '../../src/backends/registry';
import { proveFinding, recoverTurn } from '../../src/experiments/tasks';
import { sendRequest } from '../../src/exchange/send';
import { reproducingScript } from '../../src/report/reproduce';
import { Transcript } from '../../src/storage/reading/transcript';
import { header } from '../../src/trace/records';
import { call, CHAT, proxyTo } from '../proxy/harness';
import { runCli } from '../support/cli';
import { fixture, scratchDir } from '../support/files';
import { ollamaScript, startOllama } from '../support/ollama';
import { describeWith } from '../support/programs';
import { chain, scriptedRequest } from '../support/scripted-model';
import { startStandIn } from '../support/stand-in';

const NATIVE = '/api/chat';
const open = (file) => Transcript.open(file, { follow: false });
const rules = (turn) => turn.findings.map(({ rule }) => rule);
const STRAY = ['anomalous-prefix'];

function request(model, path, stream, options = { temperature: 0 }) {
  const { messages, tools } = scriptedRequest();
  return { model, messages, tools, stream, ...(path === NATIVE ? { options } : options) };
}

function saved(text) {
  const file = join(scratchDir(), 'saved.json');
  writeFileSync(file, text);
  return file;
}

/** Blanks what differs between any two runs. */
const steady = (text) => text.replace(/"(id|created|created_at|\w+_duration)":("[^"]*"|\d+)/g, '"$1":0');

function variant(next, markers = []) {
  const script = ollamaScript();
  return { ...script, markers: [...script.markers, ...markers], next: { ...script.next, ...next } };
}

const THOUGHT = chain('<|go|>', '<think>', '\n', 'Hm', ' ok', '</think>', '\n\n', '<tool_call>');
const MODELS = {
  dot: ollamaScript(),
  thinking: variant(THOUGHT, ['<think>', '</think>']),
  sampled: variant({ '"command":': { ' "': 0.6, ' ".': 0.4 } }),
  // Its favourite is in the prompt, and leads by so little that the default penalty takes the lead away.
  penalised: variant({ '"command":': { ' "': 0.51, ' ".': 0.49 } }, [' "']),
  // Healthy, with characters in pieces in its answer and in its call, and a `</` that the thinking parser holds.
  healthy: variant(
    {
      ...THOUGHT,
      ...chain('Hm', '</', 'b', ' ok'),
      ...chain('\n\n', '<0xE4>', '<0xBD><0xA0>', 'Sure'),
      ...chain('"command":', ' "', 'echo ', '<0xF0><0x9F>', '<0x98><0x80>', ' status'),
    },
    ['<think>', '</think>'],
  ),
};
const FORMS = [NATIVE, CHAT].flatMap((path) => [true, false].map((stream) => ({ path, stream })));

describeWith(['ollama'], 'Ollama', () => {
  let upstream;
  beforeAll(async () => void (upstream = await startOllama(MODELS)), 120_000);
  const work = () => ({ upstream, signal: new AbortController().signal });

  async function record(path, body) {
    const proxy = await proxyTo(upstream.url);
    const reply = await call(proxy.url, body, { path });
    await proxy.turns(1);
    const [file] = proxy.files('turn-ended');
    return { reply, file, turn: open(file).turn(0) };
  }

  it('is found by Connect, which loads no model', async () => {
    const probe = await probeServer(upstream);
    expect(probe.summary).toMatch(/Ollama 0\.24\.0 with 5 models.*IDs and the grammar are not available/);
    expect(await (await fetch(`${upstream.url}/api/ps`)).json()).toEqual({ models: [] });
  });

  it.each(FORMS)('shows the tokens, the prompt and the fault on %j', async ({ path, stream }) => {
    for (const model of ['dot', 'thinking']) {
      const { turn, file } = await record(path, request(model, path, stream));
      expect(rules(turn)).toEqual(STRAY);
      expect(turn.tokens.at(turn.findings[0].token)).toMatchObject({ id: null, piece: ' ".', p: 0.6 });
      expect(turn.unknownTokens).toBe(0);
      expect(turn.prompt).toMatch(/execute_command.*Throw away.*<\|go\|>$/s);
      expect(turn.notes.map(({ code }) => code)).toEqual(['grammar-not-available']);
      expect(await proveFinding(file, undefined, work())).toMatchObject({ cause: 'model' });
    }
  });

  it.each(FORMS)(
    'is silent on healthy output whose tokens Ollama drops or breaks, on %j',
    async ({ path, stream }) => {
      const { turn } = await record(path, request('healthy', path, stream));
      expect(turn.findings, turn.text).toEqual([]);
      expect(turn.text).toMatch(/ok\s*<\/think>\s*你Sure<tool_call>\n.*"echo 😀 status"}}\n<\/tool_call>$/);
    },
  );

  it.each(FORMS)('gives the agent the bytes that it would have got on %j', async ({ path, stream }) => {
    const bodies = [
      { ...request('dot', path, stream), tools: undefined },
      { ...request('dot', path, stream), logprobs: true },
      request('absent', path, stream),
      request('dot', path, stream),
      request('healthy', path, stream),
    ];
    for (const body of bodies) {
      const [direct, { reply }] = [await call(upstream.url, body, { path }), await record(path, body)];
      expect([reply.status, steady(reply.text)]).toEqual([direct.status, steady(direct.text)]);
    }
  });

  it('records /api/generate', async () => {
    const body = { model: 'dot', prompt: 'Hello', options: { temperature: 0 } };
    const { reply, turn } = await record('/api/generate', body);
    expect(steady(reply.text)).toBe(steady((await call(upstream.url, body, { path: '/api/generate' })).text));
    expect(turn.prompt).toContain('user\nHello');
    expect(turn.calls[0].arguments).toEqual({ command: '.git status' });
  });

  it('leaves a model unloaded that the agent wants unloaded', async () => {
    await record(NATIVE, { ...request('sampled', NATIVE, false), keep_alive: 0 });
    await expect.poll(async () => (await fetch(`${upstream.url}/api/ps`)).text()).not.toContain('sampled');
  });

  it('blames the sampler for a token that the model did not put first', async () => {
    let found;
    for (let seed = 1; !found?.turn.findings.length && seed < 40; seed++)
      found = await record(
        NATIVE,
        request('sampled', NATIVE, true, { temperature: 1, repeat_penalty: 1, seed }),
      );
    const proof = await proveFinding(found.file, undefined, work());
    expect(proof).toMatchObject({
      cause: 'sampler',
      runs: [{}, { faulty: true, odds: 0.4 }, { faulty: false }],
    });
  });

  it.each([
    [NATIVE, [{ set: { repeat_penalty: 1 }, fix: { model: 'penalised' } }]],
    [
      CHAT,
      [
        { fix: { hooks: [{ hook: 'guard' }] }, faults: 0 },
        { summary: expect.stringMatching(/not tried.*ignores that field.*`PARAMETER repeat_penalty`\.$/) },
      ],
    ],
  ])('blames the sampler for what its default penalty does on %s', async (path, remedies) => {
    const messages = [{ role: 'user', content: 'Show the "status".' }];
    const { file, turn } = await record(path, { ...request('penalised', path, true), messages });
    expect(turn.findings[0]).toMatchObject({
      cause: 'unknown',
      message: expect.stringContaining('a penalty'),
    });
    expect(await proveFinding(file, undefined, work())).toMatchObject({
      cause: 'sampler',
      remedies,
    });
  });

  it.each([
    ['json', 'grammar'],
    [undefined, 'unknown'],
  ])(
    'with the format %s, gives a token that the sampler cannot reach the cause %s',
    async (format, cause) => {
      let response = '';
      for (let seed = 1; !response.includes('.git') && seed < 40; seed++) {
        const body = {
          ...request('sampled', NATIVE, false, { temperature: 1, seed }),
          logprobs: true,
          top_logprobs: 5,
        };
        response = (await call(upstream.url, body, { path: NATIVE })).text;
      }
      // As if that reply had come at temperature 0.
      const records = [
        header('import'),
        {
          type: 'request',
          path: NATIVE,
          body: JSON.stringify({
            ...request('sampled', NATIVE, false, { temperature: 0, repeat_penalty: 1 }),
            format,
          }),
        },
        (await probeServer(upstream)).server,
        { type: 'frame', json: JSON.parse(response) },
        { type: 'end', reason: 'complete' },
      ];
      const file = join(scratchDir(), 'turn.tokens.jsonl');
      writeFileSync(file, records.map((record) => `${JSON.stringify(record)}\n`).join(''));
      expect(await proveFinding(file, undefined, work())).toMatchObject({ cause });
    },
  );

  it.each([NATIVE, CHAT])('has the rate of a fault on %s measured, and its request shrunk', async (path) => {
    const { file } = await record(path, request('dot', path, true));
    const flags = [file, '--upstream', upstream.url, '--json'];
    const rates = JSON.parse((await runCli(['repeat', ...flags, '--times', '3'])).stdout);
    expect(rates.arms).toMatchObject([{ trials: 3, faults: 3 }]);
    const out = join(scratchDir(), 'small.json');
    const { end, after } = JSON.parse((await runCli(['shrink', ...flags, '--out', out])).stdout);
    expect([end, after.faults]).toEqual(['done', after.trials]);
    expect(statSync(out).size).toBeLessThan(JSON.stringify(request('dot', path, true)).length);
  });

  it('sends a request, and proves nothing with another model', async () => {
    const body = JSON.stringify(request('dot', NATIVE, false));
    const file = await sendRequest({ upstream, body, out: { dir: scratchDir() } });
    expect(open(file).turn(0).request.path).toBe(NATIVE);
    expect(reproducingScript(open(file).turn(0))).toMatch(/:11434.*\/api\/chat"/s);
    await expect(recoverTurn(file, work())).rejects.toThrow('not available from Ollama');
    const far = await startOllama({ dot: variant({ '"command":': { ' "': 0.99, ' ".': 0.01 } }) });
    await expect(proveFinding(file, undefined, { ...work(), upstream: far })).rejects.toThrow(
      'other probabilities',
    );
  });

  it.each(FORMS)('opens what was saved of %j, alone or with its request', async ({ path, stream }) => {
    for (const logprobs of [true, false]) {
      const body = { ...request('thinking', path, stream), logprobs };
      const { text } = await call(upstream.url, body, { path });
      const twice = open(saved(`${text}\n${text}`));
      const pair = open(saved(JSON.stringify({ request: body, response: text }))).turn(0);
      for (const turn of [twice.turn(0), twice.turn(1), pair]) {
        expect(rules(turn)).toEqual(STRAY);
        expect([turn.server.flavor, turn.message.reasoning, turn.tokens.count > 0]).toEqual([
          'ollama',
          'Hm ok',
          logprobs,
        ]);
      }
      expect(pair.request.path).toBe(path);
    }
  });
});

it('opens a saved stream', () => {
  const turn = open(fixture('ollama', 'chat-logprobs.ndjson')).turn(0);
  expect(rules(turn)).toEqual(STRAY);
  expect(turn.tokens.detail(turn.findings[0].token).candidates[1].piece).toBe(' "');
});

/** An Ollama of this version that refuses `logprobs`. Gives the bodies that it got on `/api/chat`. */
async function refusing(version) {
  const chats = [];
  const url = await startStandIn(async (incoming, response) => {
    if (incoming.url === '/api/version' || incoming.url === '/api/ps')
      return response.end(JSON.stringify({ version, models: [] }));
    if (incoming.url !== NATIVE) return response.writeHead(404).end();
    chats.push(await json(incoming));
    if (chats.at(-1).logprobs) response.writeHead(400).end('{"error":"logprobs is not supported"}');
    else response.end('{"message":{"role":"assistant","content":"Hi"},"done":true}');
  });
  return { chats, upstream: url, ...(await proxyTo(url)) };
}

it('answers a request whose probabilities are refused, and soon stops asking', async () => {
  const { url, chats, turns } = await refusing('0.33.0');
  for (const count of [1, 2, 3]) {
    expect((await call(url, request('m', NATIVE, true), { path: NATIVE })).status).toBe(200);
    await turns(count);
  }
  expect(chats.map(({ logprobs }) => logprobs)).toEqual([true, undefined, true, undefined, undefined]);
});

it('counts no fault in a trial whose probabilities are refused', async () => {
  const { upstream } = await refusing('0.33.0');
  const file = saved(JSON.stringify(request('m', NATIVE, false)));
  expect((await repeat(file, { upstream, times: 10 })).arms).toMatchObject([{ faults: 0, trials: 10 }]);
});

it.each([
  ['0.9.6', 'm'],
  ['0.24.0', 'm:cloud'],
])('adds and asks nothing on %s with %s', async (version, model) => {
  const { url, chats, turns } = await refusing(version);
  await call(url, request(model, NATIVE, true), { path: NATIVE });
  await turns(1);
  expect(chats).toEqual([request(model, NATIVE, true)]);
});
