/** ik_llama.cpp's habits, played by a stand-in in front of a scripted model. */
import { readFileSync, writeFileSync } from 'node:fs';
import { text } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { sendRequest } from '../../src/exchange/send';
import { recoverTurn } from '../../src/experiments/tasks';
import { runCli } from '../support/cli';
import { scratchDir } from '../support/files';
import { startLlamaServer } from '../support/llama-server';
import { describeWith } from '../support/programs';
import { chain, loadScript, scriptedRequest } from '../support/scripted-model';
import { passOn, startStandIn } from '../support/stand-in';
import { readTurn } from '../support/turns';

/** Records a turn as the fork's, and gives a server that keeps what it is asked afterwards. */
async function forkTurn(next, overrides, fails = (_body) => false) {
  const script = loadScript('prefers-space');
  Object.assign(script.next, next);
  const { url } = await startLlamaServer({ build: 9222, script });
  const body = JSON.stringify(scriptedRequest(overrides));
  const file = await sendRequest({ upstream: { url }, body, out: { dir: scratchDir() } });
  writeFileSync(
    file,
    readFileSync(file, 'utf8').replace(/"flavor":"mainline","capabilities":\[.*?\]/, '"flavor":"fork"'),
  );
  const asked = [];
  const standIn = await startStandIn(async (request, response) => {
    const sent = await text(request);
    if (request.url.endsWith('completions')) asked.push(JSON.parse(sent));
    if (sent && fails(JSON.parse(sent))) return void response.writeHead(500).end();
    const reply = await passOn(url, request, sent);
    response.writeHead(reply.status).end(await reply.text());
  });
  const upstream = { url: standIn };
  return {
    file,
    asked,
    upstream,
    recover: () => recoverTurn(file, { upstream, signal: new AbortController().signal }),
  };
}

const DOT = { '":': { '".': 0.9, ' "': 0.1 } };
const TWO_SPELLINGS = {
  functions: { '.execute': 0.6, '.execute_c': 0.4 },
  ...chain('.execute_c', 'ommand', ':'),
  ...chain(' edits', '</think>'),
};
const LASTING = {
  samplers: ['top_k', 'temperature'],
  dry_sequence_breakers: ['x'],
  logit_bias: [[65, 0.1]],
};

describeWith(['llama-9222'], 'on the fork', () => {
  test('a proof sends nothing that lasts, and does not blame the model under a bias', async () => {
    const { file, asked, upstream } = await forkTurn(DOT, LASTING);
    // The scripted model would never end with it on.
    writeFileSync(file, readFileSync(file, 'utf8').replaceAll('"ignore_eos":false', '"ignore_eos":true'));
    const { stdout } = await runCli(['prove', file, '--upstream', upstream.url, '--json']);
    expect(JSON.parse(stdout)).toMatchObject({
      cause: 'unknown',
      summary: expect.stringContaining('logit_bias'),
    });
    expect(
      asked.filter((body) => body.ignore_eos || Object.keys(LASTING).some((key) => key in body)),
    ).toEqual([]);
  });

  test('a request with a lasting setting is not repeated', async () => {
    const { recover } = await forkTurn(TWO_SPELLINGS, {
      temperature: 1,
      seed: 1,
      samplers: LASTING.samplers,
    });
    expect((await recover()).summary).toContain("keep a repeated request's samplers");
  });

  test('a repeat that fails on its candidates is asked for one only', async () => {
    const fails = ({ stream, n_probs }) => stream === false && n_probs > 1;
    const { recover } = await forkTurn(TWO_SPELLINGS, { temperature: 1, seed: 1 }, fails);
    expect(await recover()).toMatchObject({ remaining: 0 });
  });

  test.each([[[]], [[{ type: 'piece', id: 58, piece: ':' }]]])(
    'text that was held for a stop string does not count twice, with %j known later',
    async (later) => {
      const { file, recover } = await forkTurn({}, {});
      const frames = [
        [69, ''],
        [58, 'E:'],
      ].map(([id, token], at) => {
        const content = [{ id, token, logprob: -9, top_logprobs: [] }];
        const choices = [{ delta: { content: token }, logprobs: { content } }];
        return JSON.stringify({ type: 'frame', json: { choices, timings: { predicted_n: at + 1 } } });
      });
      const opening = readFileSync(file, 'utf8').split('\n').slice(0, 3);
      writeFileSync(
        file,
        [
          ...opening,
          ...frames,
          ...later.map((record) => JSON.stringify(record)),
          '{"type":"end","reason":"complete"}',
          '',
        ].join('\n'),
      );
      await recover();
      expect(readTurn(file).text).toBe('E:');
    },
  );
});
