import OpenAI from 'openai';
import { expect, test } from 'vitest';
import { startProxy } from '../support/cli';
import { startLlamaServer } from '../support/llama-server';
import { describeWith } from '../support/programs';
import { scriptedRequest } from '../support/scripted-model';
import { faultsOf, readTurn, textOf, tokensOf } from '../support/turns';

async function watch(options) {
  const server = await startLlamaServer(options);
  const proxy = await startProxy({ upstream: server.url });
  const agent = new OpenAI({ baseURL: `${proxy.url}/v1`, apiKey: 'none' });
  let turns = 0;
  return async (request) => {
    const reply = await agent.chat.completions.create(request);
    if (request.stream) await reply.toReadableStream().pipeTo(new WritableStream());
    return readTurn((await proxy.waitForTurns(++turns)).at(-1));
  };
}

describeWith(['llama-7423'], 'day one, on stock b7423', () => {
  test('the dot is marked, and the grammar is suspected', async () => {
    const run = await watch({ build: 7423, script: 'prefers-compact' });
    let turn;
    for (let seed = 1; seed < 30 && !turn?.text.includes('.git'); seed++) {
      turn = await run(scriptedRequest({ temperature: undefined, seed }));
    }
    const [headline] = turn.findings;
    expect(headline).toMatchObject({ rule: 'anomalous-prefix', cause: 'unknown', token: 20 });
    expect(textOf(turn, headline.range)).toBe('.');
    expect(headline.message).toContain(
      'the model preferred `"` (97%) and was overridden, probably by the grammar',
    );
    expect(new Set(tokensOf(turn).map((token) => token.state))).toEqual(new Set(['unknown']));
    expect(turn.spans.filter((span) => span.kind === 'value')).toMatchObject([
      { path: ['command'], start: headline.range.start },
    ]);
    expect(turn.notes.map((note) => note.message).join()).toContain('LLAMA_SERVER_SLOTS_DEBUG=1');
  });
});

describeWith(['llama-9222'], 'b9222 with a model that agrees with its grammar', () => {
  test.each([
    ['stock', {}, undefined],
    ['with -v', { args: ['-v'] }, 'verbose'],
    ['with LLAMA_SERVER_SLOTS_DEBUG=1', { env: { LLAMA_SERVER_SLOTS_DEBUG: '1' } }, 'slots'],
  ])('has no error or warning %s', async (_, options, source) => {
    const run = await watch({ build: 9222, script: 'prefers-space', ...options });
    for (const stream of [true, false]) {
      const turn = await run(scriptedRequest({ stream }));
      expect(turn.calls).toMatchObject([{ arguments: { command: 'git checkout -f' } }]);
      expect(faultsOf(turn)).toEqual([]);
      expect(turn.grammar?.source).toBe(source);
      expect(turn.tokens.at(20)).toMatchObject({
        piece: ' "',
        p: 0.97,
        state: source ? 'active' : 'unknown',
      });
    }
  });
});
