import { expect, test } from 'vitest';
import { analyseRecords } from '../../src/analysis/analyse';
import { branchFrom, proveFinding, recoverTurn } from '../../src/experiments/tasks';
import { sendRequest } from '../../src/exchange/send';
import { runCli, startCli } from '../support/cli';
import { answers } from '../support/processes';
import { freePort, scratchDir } from '../support/files';
import { startLlamaServer } from '../support/llama-server';
import { describeWith } from '../support/programs';
import { chain, loadScript, scriptedRequest } from '../support/scripted-model';
import { readTurn } from '../support/turns';
import { AMBIGUOUS_SCRIPTS, ambiguousRequest } from './scripts';

const SLOTS = { LLAMA_SERVER_SLOTS_DEBUG: '1' };

const ROUTES = {
  '/v1/messages': ({ messages, tools }) => ({
    max_tokens: 200,
    messages,
    tools: tools.map(({ function: { parameters, ...tool } }) => ({ ...tool, input_schema: parameters })),
  }),
  '/v1/responses': ({ messages, tools }) => ({
    input: messages,
    tools: tools.map((tool) => ({ type: 'function', ...tool.function })),
  }),
  '/v1/chat/completions': ({ messages, tools }) => ({ messages, tools }),
};

function record(upstream, path, more = {}, chat = scriptedRequest()) {
  const body = JSON.stringify({ ...ROUTES[path](chat), stream: true, ...more });
  return sendRequest({ upstream, body, path, out: { dir: scratchDir() } });
}

const work = (upstream) => ({ upstream, signal: new AbortController().signal });
const tokensOf = ({ tokens }) => Array.from({ length: tokens.count }, (_, index) => tokens.detail(index));
const codesOf = ({ notes }) => notes.map(({ code }) => code);

/** b9222 allows a space or none, so there the model wants a tab, with which the call is right too. */
function dotScript(build) {
  const script = loadScript('prefers-compact');
  if (build === 9222)
    Object.assign(script.next, { '":': { '\t"': 0.97, ' ".': 0.02, ' "': 0.01 }, '\t"': { git: 1 } });
  return script;
}

async function recordDot(server, path, more = {}) {
  for (let tries = 0; tries < 30; tries++) {
    const file = await record(server, path, more);
    if (readTurn(file).text.includes('.git')) return file;
  }
  throw new Error('The dot never came.');
}

describeWith(['llama-7423', 'llama-9222'], 'the dot bug under default sampling', () => {
  test.each([
    { build: 7423, path: '/v1/messages', origin: 'likely' },
    { build: 7423, path: '/v1/messages', origin: 'likely', env: SLOTS },
    { build: 7423, path: '/v1/messages', origin: 'recovered', more: { temperature: 0 } },
    { build: 9222, path: '/v1/messages', origin: 'likely', more: { stream: false } },
    { build: 9222, path: '/v1/messages', origin: 'likely', env: SLOTS, projector: true },
    { build: 9222, path: '/v1/responses', origin: 'recovered' },
    { build: 9222, path: '/v1/responses', origin: 'recovered', env: SLOTS },
    { build: 7423, path: '/v1/chat/completions', origin: 'observed', projector: true },
    { build: 9222, path: '/v1/chat/completions', origin: 'observed', projector: true },
  ])('is proven and branched from: %j', async ({ path, origin, more, ...options }) => {
    const server = await startLlamaServer({ ...options, script: dotScript(options.build) });
    const file = await recordDot(server, path, more);
    const proof = await proveFinding(file, undefined, work(server));
    expect(proof).toMatchObject({ cause: 'grammar', token: 20 });
    await recoverTurn(file, work(server));

    const turn = readTurn(file);
    const dot = turn.tokens.detail(20);
    expect(turn.findings.filter(({ under }) => under === null)).toMatchObject([
      { rule: 'anomalous-prefix', cause: 'grammar', proven: true },
    ]);
    expect(turn).toMatchObject({ unknownTokens: 0, tokens: { count: 29 } });
    expect(dot).toMatchObject({ origin, piece: ' ".', p: expect.closeTo(0.02) });
    expect(dot.candidates[0].masked).toBe(options.env ? true : null);
    expect(codesOf(turn)).not.toContain('text-only');
    expect(codesOf(turn).includes('tokens-likely')).toBe(origin === 'likely');
    const hasNoReasoning = options.build === 7423 && origin === 'likely' && !options.env;
    expect(codesOf(turn).includes('reasoning-likely')).toBe(hasNoReasoning);
    expect(proof.summary.includes('likeliest spelling')).toBe(origin === 'likely');

    const { id } = dot.candidates.find(({ piece }) => piece === ' "');
    const { runs } = await branchFrom(file, 20, id, work(server));
    expect(runs[1].text).toMatch(/^ "git checkout -f/);
  });
});

describeWith(['llama-9222'], 'a text-only turn', () => {
  test('is recovered by proxy --complete, and proven by the command', async () => {
    const script = dotScript(9222);
    script.next['":'] = { '\t"': 0.98, ' ".': 0.02 };
    const server = await startLlamaServer({ build: 9222, script });
    const [out, port] = [scratchDir(), String(await freePort())];
    startCli(['proxy', '--upstream', server.url, '--port', port, '--out', out, '--complete']);
    const url = `http://127.0.0.1:${port}`;
    await expect.poll(() => answers(`${url}/health`), { timeout: 30_000 }).toBe(true);
    const body = JSON.stringify({ ...ROUTES['/v1/messages'](scriptedRequest()), stream: true });
    await (await fetch(`${url}/v1/messages`, { method: 'POST', body })).text();

    const turn = async () => JSON.parse((await runCli(['check', out, '--json', '--tokens'])).stdout);
    await expect
      .poll(async () => JSON.stringify(await turn()), { timeout: 30_000 })
      .toContain('"origin":"likely"');
    const { stdout } = await runCli(['prove', out, '--upstream', server.url, '--json']);
    expect(JSON.parse(stdout)).toMatchObject({ cause: 'grammar', finding: { proven: true } });
  });

  test.each(['kimi-k2', 'hermes'])('of %s gets tokens that spell what was written', async (dialect) => {
    const server = await startLlamaServer({ build: 9222, script: AMBIGUOUS_SCRIPTS[dialect]() });
    for (let round = 0; round < 6; round++) {
      const file = await record(server, '/v1/messages', {}, ambiguousRequest(0));
      const before = readTurn(file);
      const { remaining, summary } = await recoverTurn(file, work(server));
      const after = readTurn(file);
      expect({ remaining, summary }).toMatchObject({ remaining: 0 });
      expect(after.tokens.count).toBe(before.tokens.count);
      expect(after.calls.map((call) => call.arguments)).toEqual(before.calls.map((call) => call.arguments));
      expect(tokensOf(after).filter(({ p }) => p < 0.1)).toEqual([]);
      expect(after.findings).toEqual([]);
    }
  });

  test('that the limit cut gets no end token', async () => {
    const server = await startLlamaServer({ build: 9222, script: 'prefers-space' });
    const file = await record(server, '/v1/messages', { max_tokens: 4 });
    await recoverTurn(file, work(server));
    const pieces = tokensOf(readTurn(file)).map(({ piece }) => piece);
    expect(pieces).toEqual(['<think>', expect.stringMatching(/^D/), ' local', ' edits']);
  });

  test('whose tokenizer splits a character is scored, and the server survives it', async () => {
    const script = loadScript('prefers-space');
    script.next = chain('<|im_middle|>', 'a', '<0xC3>', '<0xA9>', 'b', '<|im_end|>');
    const server = await startLlamaServer({ build: 9222, script });
    const file = await record(server, '/v1/messages');
    await recoverTurn(file, work(server));
    expect(tokensOf(readTurn(file)).map(({ id, p }) => [id, p])).toEqual(
      [97, 0xc3, 0xa9, 98, 258].map((id) => [id, 1]),
    );
  });

  test('is not scored by another model', async () => {
    const server = await startLlamaServer({ build: 9222, script: 'prefers-space' });
    const file = await record(server, '/v1/messages');
    const other = await startLlamaServer({ build: 9222, script: AMBIGUOUS_SCRIPTS.hermes() });
    await expect(recoverTurn(file, work(other))).rejects.toThrow('another model');
  });
});

describeWith(['llama-7423', 'llama-9222'], 'a prompt that the server spells back without a space', () => {
  const chat = scriptedRequest({ messages: [{ role: 'user', content: 'Run git add . now' }] });

  test.each([
    [7423, 'cch=1a2b3;'],
    [9222, 'cch=fffff;'],
  ])('still finds the slot of a stamped request on b%i', async (build, stamp) => {
    const server = await startLlamaServer({ build, script: 'prefers-space', env: SLOTS });
    const system = [{ type: 'text', text: 'x-anthropic-billing-header: cc_version=2; cch=1a2b3;' }];
    const turn = readTurn(await record(server, '/v1/messages', { system }, chat));
    expect(turn.grammar.source).toBe('slots');
    expect(turn.prompt).toContain('git add . now');
    expect(turn.prompt).toContain(stamp);
    expect(codesOf(turn)).toEqual(['text-only']);
  });

  test.each([true, false])('is recorded whole under -v, with stream %s', async (stream) => {
    const server = await startLlamaServer({ build: 9222, script: 'prefers-space', args: ['-v'] });
    const turn = readTurn(await record(server, '/v1/chat/completions', { stream }, chat));
    expect(turn.prompt).toContain('git add . now');
    expect(codesOf(turn)).not.toContain('prompt-approximate');
  });
});

test('a prompt that has lost a space is called approximate, and only such a one', () => {
  const body = JSON.stringify({ messages: [{ role: 'user', content: 'Run git add . now' }] });
  const codesFor = (text) =>
    codesOf(
      analyseRecords([
        { type: 'request', path: '/v1/chat/completions', body },
        { type: 'prompt', text },
        { type: 'end', reason: 'complete' },
      ]),
    );
  expect(codesFor('<user>Run git add. now')).toEqual(['prompt-approximate']);
  expect(codesFor('<user>Run git add . now')).toEqual([]);
});
