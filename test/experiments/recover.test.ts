import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { LlamaModel } from '../../src/backends/llama/model';
import { sendRequest } from '../../src/exchange/send';
import { recoverTurn } from '../../src/experiments/tasks';
import { runCli, startProxy } from '../support/cli';
import { scratchDir } from '../support/files';
import { startLlamaServer } from '../support/llama-server';
import { describeWith } from '../support/programs';
import { chain, loadScript, scriptedRequest } from '../support/scripted-model';
import { readTurn, tokensOf } from '../support/turns';
import { AMBIGUOUS_SCRIPTS, ambiguousRequest, trueIds } from './scripts';

const VERBOSE = ['-v', '--log-disable'];
const DRAFTS = '--spec-type ngram-simple --spec-ngram-simple-size-n 3 --spec-ngram-simple-size-m 4'.split(
  ' ',
);
/** Seeds for each dialect on each build. The figure in the manual takes 100. */
const SEEDS = Number(process.env.TOKENSCOPE_RECOVERY_SEEDS ?? 12);

const workOn = ({ url }, signal = new AbortController().signal) => ({ upstream: { url }, signal });
const record = ({ url }, request) =>
  sendRequest({ upstream: { url }, body: JSON.stringify(request), out: { dir: scratchDir() } });
const idsOf = (file) => tokensOf(readTurn(file)).map((token) => token.id);

/** No split character, so that an unstreamed reply has an entry for every token. */
function unsplit() {
  const script = loadScript('prefers-space');
  script.next[' edits'] = { '</think>': 1 };
  return script;
}

/** The tool's name has a second spelling of the same length, with this probability. */
function twoSpellings(p) {
  const script = unsplit();
  script.next.functions = { '.execute': 1 - p, '.execute_c': p };
  Object.assign(script.next, chain('.execute_c', 'ommand', ':'));
  return script;
}

/** It repeats itself, so drafts are accepted. */
function counting() {
  const words = ['one', ' two', ' three', ' four', ' five', ' six.'];
  const script = { ...loadScript('prefers-space'), next: chain('<|im_middle|>', ...words, 'one') };
  script.next[' two'] = { ' three': 0.9, ' four': 0.1 };
  return script;
}

for (const build of [7423, 9222] as const) {
  describeWith([`llama-${build}`], `recovery on b${build}`, () => {
    test('send gives all 29 IDs, their text and their probabilities on a stock server', async () => {
      const [stock, verbose] = await Promise.all(
        [[], VERBOSE].map((args) => startLlamaServer({ build, script: 'prefers-space', args })),
      );
      const out = join(scratchDir(), 'turn.tokens.jsonl');
      const request = scriptedRequest({ temperature: 1, seed: 5 });
      const sent = await runCli(['send', '-', '--upstream', stock.url, '--out', out], {
        stdin: JSON.stringify(request),
      });
      expect(sent.stdout).toMatch(/Recovered 1\d tokens/);
      const tokens = tokensOf(readTurn(out));
      expect(tokens.map((token) => token.id)).toEqual(await trueIds(verbose.url, request));
      expect(tokens).toHaveLength(29);
      expect(tokens.filter((token) => token.p === null || token.piece === null)).toEqual([]);
      expect(tokens[5]).toMatchObject({ origin: 'recovered', piece: [0xf0, 0x9f] });
      expect(readTurn(out).text).toMatch(/🧹<\/think><\|tool_calls_section_begin\|>.*<\|im_end\|>$/u);
    });

    test('a short turn takes one repeat with its seed, and a few questions without', async () => {
      const server = await startLlamaServer({ build, script: unsplit(), args: VERBOSE });
      const request = scriptedRequest({ temperature: 0.7, seed: 1 });
      const recovered = async (edit = (trace) => trace) => {
        const file = await record(server, request);
        writeFileSync(file, edit(readFileSync(file, 'utf8')));
        const asked = [];
        const upstream = { url: server.url, onRequest: (target) => asked.push(target) };
        await recoverTurn(file, { ...workOn(server), upstream });
        expect(idsOf(file)).toEqual(await trueIds(server.url, request));
        return { asked, odds: tokensOf(readTurn(file)).map(({ p }) => p.toFixed(3)) };
      };
      const repeated = await recovered();
      expect(repeated.asked.filter((target) => target.includes('completion'))).toEqual([
        '/v1/chat/completions',
      ]);
      const searched = await recovered((trace) => trace.replace(/(?<="seed\\?":)1\b/g, '-1'));
      expect(searched.asked).not.toContain('/v1/chat/completions');
      expect(searched.asked.length).toBeLessThanOrEqual(10);
      expect(searched.odds).toEqual(repeated.odds);
    });

    test.each(Object.keys(AMBIGUOUS_SCRIPTS))(
      'no recovered token is wrong in ambiguous %s turns',
      async (dialect) => {
        const script = AMBIGUOUS_SCRIPTS[dialect]();
        const [stock, verbose] = await Promise.all(
          [[], VERBOSE].map((args) => startLlamaServer({ build, script, args })),
        );
        const total = { withheld: 0, recovered: 0, calls: 0 };
        for (let seed = 1; seed <= SEEDS; seed++) {
          const request = ambiguousRequest(seed);
          const file = await record(stock, request);
          const { recovered, remaining } = await recoverTurn(file, workOn(stock));
          const truth = await trueIds(verbose.url, request);
          expect(
            idsOf(file).map((id, at) => id ?? truth[at]),
            `seed ${seed}`,
          ).toEqual(truth);
          total.withheld += recovered + remaining;
          total.recovered += recovered;
          total.calls += readTurn(file).message.calls.length;
        }
        if (process.env.TOKENSCOPE_RECOVERY_SEEDS) console.log(`b${build} ${dialect}`, total);
        expect(total.calls).toBeGreaterThan(SEEDS / 2);
        expect(total.recovered / total.withheld).toBeGreaterThan(0.99);
      },
      600_000,
    );
  });
}

describeWith(['llama-9222'], 'the limits of recovery', () => {
  test('an ambiguous gap stays, and says why, where the request has no seed', async () => {
    const script = AMBIGUOUS_SCRIPTS['kimi-k2']();
    delete script.next.functions['.list'];
    const server = await startLlamaServer({ build: 9222, script });
    const file = await record(server, { ...ambiguousRequest(1), stop: undefined });
    writeFileSync(file, readFileSync(file, 'utf8').replace(/\\?"seed\\?":1,/g, ''));
    const { remaining } = await recoverTurn(file, workOn(server));
    expect(remaining).toBeGreaterThan(0);
    const { gap } = tokensOf(readTurn(file)).find((token) => token.gap);
    expect(gap.reason).toBe(
      'More than one filling is plausible, and the request has no seed to repeat it with.',
    );
  });

  test('a known grammar and min_p rule out an unlikely spelling, with no seed', async () => {
    const script = twoSpellings(0.005);
    const remainingOn = async (args) => {
      const server = await startLlamaServer({ build: 9222, script, args });
      const file = await record(server, scriptedRequest({ temperature: 0.7, seed: 1 }));
      writeFileSync(
        file,
        readFileSync(file, 'utf8')
          .replace(/\\?"seed\\?":1,?/g, '')
          .replace(/,\}/g, '}'),
      );
      return (await recoverTurn(file, workOn(server))).remaining;
    };
    expect(await remainingOn(VERBOSE)).toBe(0);
    expect(await remainingOn([])).toBeGreaterThan(0);
  });

  test('a repeat that takes another path still fills the gaps before that', async () => {
    const [server, rounded] = await Promise.all(
      [0.51, 0.49].map((p) => {
        const script = twoSpellings(0.4);
        script.next.git = { ' checkout': p, ' reset': 1 - p };
        return startLlamaServer({
          build: 9222,
          script: { ...script, next: { ...script.next, ...chain(' reset', ' -') } },
          args: p > 0.5 ? VERBOSE : [],
        });
      }),
    );
    const request = scriptedRequest({ presence_penalty: 0.001 });
    const file = await record(server, request);
    expect(await recoverTurn(file, workOn(rounded))).toMatchObject({ remaining: 0 });
    expect(idsOf(file)).toEqual(await trueIds(server.url, request));
  });

  test('a gzipped trace is added to, and a cancelled task or another model writes nothing', async () => {
    const other = loadScript('prefers-space');
    other.next['<think>'] = { Discard: 0.1, Drop: 0.9 };
    other.next[' edits'] = { ' ': 0.5, f: 0.5 };
    other.next[' local'] = { ' edits': 0.5, f: 0.5 };
    const [server, stranger] = await Promise.all(
      ['prefers-space', other].map((script) => startLlamaServer({ build: 9222, script })),
    );
    const file = await record(server, scriptedRequest());
    const packed = gzipSync(readFileSync(file));
    writeFileSync(file, packed);
    const cancel = new AbortController();
    const cancelled = recoverTurn(file, {
      ...workOn(server, cancel.signal),
      onProgress: () => cancel.abort(),
    });
    await expect(cancelled).rejects.toThrow(/abort/i);
    await expect(recoverTurn(file, workOn(stranger))).rejects.toThrow('other probabilities');
    expect(readFileSync(file)).toEqual(packed);
    await recoverTurn(file, workOn(server));
    expect(readTurn(file).unknownTokens).toBe(0);
  });

  test.each([
    ['no drafts', []],
    ['drafts', DRAFTS],
  ])('answers that were read ahead are those of single questions, with %s', async (_, args) => {
    const { url } = await startLlamaServer({ build: 9222, script: counting(), args });
    const request = scriptedRequest({ tools: undefined });
    const [ahead, single] = [0, 1].map(
      () => new LlamaModel(workOn({ url }), JSON.stringify(request), request),
    );
    const ids = [];
    while (ids.length < 40) {
      const [best, second] = await single.optionsAfter(ids);
      const read = await ahead.optionsAfter(ids, 16);
      expect(read[0], `after ${ids.length}`).toEqual({ ...best, logprob: expect.closeTo(best.logprob) });
      expect(read[1].logprob).toBeCloseTo(second.logprob);
      ids.push(best.id);
    }
  });

  test.each([true, false])('speculative tokens get their probabilities, with stream %s', async (stream) => {
    const server = await startLlamaServer({ build: 9222, script: counting(), args: [...VERBOSE, ...DRAFTS] });
    const request = scriptedRequest({ tools: undefined, max_tokens: 60, stream });
    const proxy = await startProxy({ upstream: server.url });
    await (
      await fetch(`${proxy.url}/v1/chat/completions`, { method: 'POST', body: JSON.stringify(request) })
    ).text();
    const [file] = await proxy.waitForTurns(1);
    expect(readTurn(file).unknownTokens).toBeGreaterThan(10);
    expect(await recoverTurn(file, workOn(server))).toMatchObject({ remaining: 0 });
    expect(idsOf(file)).toEqual(await trueIds(server.url, request));
    const threes = tokensOf(readTurn(file)).filter((token) => token.piece === ' three');
    expect(threes.map((token) => token.p)).toEqual(Array(10).fill(0.9));
  });
});
