import { once } from 'node:events';
import { copyFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, it } from 'vitest';
import { sendRequest } from '../../src/exchange/send';
import { probeServer } from '../../src/backends/registry';
import { scratchDir } from '../support/files';
import { startLlamaServer } from '../support/llama-server';
import { describeWith } from '../support/programs';
import { scriptedModelFile, scriptedRequest } from '../support/scripted-model';
import { call, ofType, open, proxyTo, readRecords, steady } from './harness';

const script = 'prefers-space';
const SLOTS_DEBUG = { LLAMA_SERVER_SLOTS_DEBUG: '1' };
const VARIANTS = [
  {},
  { stream: false },
  { stream_options: { include_usage: true } },
  { timings_per_token: true },
  { n_probs: 2 },
  { n_probs: 0, post_sampling_probs: true },
  { stream: false, logprobs: true, top_logprobs: 2 },
  { stream: false, return_tokens: true },
  { max_tokens: 3 },
  { stop: [' edits'] },
  { stop: ['its'] },
  { n: 2, stream: false },
  { temperature: 1, seed: 5 },
  { logprobs: true },
  { messages: 'not a list' },
];

/** Also blanks what depends on the slot that ran the request, and on its cache. */
const comparable = ({ status, text, headers }: Awaited<ReturnType<typeof call>>) => ({
  status,
  type: headers['content-type'],
  text: steady(text).replace(/"(id_slot|cached_tokens)":\d+/g, ''),
});

for (const build of [7423, 9222] as const) {
  describeWith([`llama-${build}`], `b${build}`, () => {
    describe.each([[[]], [['-v', '--log-disable']]])('with %j', (args: string[]) => {
      let upstream: string;
      beforeAll(async () => {
        upstream = (await startLlamaServer({ build, script, args })).url;
        await call(upstream, scriptedRequest());
      });

      it('gives the agent what it would have got directly', async () => {
        const { url, turns } = await proxyTo(upstream);
        for (const variant of VARIANTS) {
          const direct = await call(upstream, scriptedRequest(variant));
          const proxied = await call(url, scriptedRequest(variant));
          expect.soft(comparable(proxied), JSON.stringify(variant)).toEqual(comparable(direct));
        }
        const recorded = await turns(VARIANTS.length);
        for (const records of recorded.slice(0, 2)) {
          const entry = ofType(records, 'frame').json.choices[0].logprobs.content[0];
          expect(entry.top_logprobs).toHaveLength(10);
        }
        expect(ofType(recorded.at(-1)!, 'frame').json.error.code).toBeGreaterThanOrEqual(400);
      });

      it('passes other routes through, unrecorded', async () => {
        const { url, events } = await proxyTo(upstream);
        for (const [method, path, body] of [
          ['GET', '/props'],
          ['HEAD', '/health'],
          ['GET', '/nowhere'],
          ['POST', '/tokenize', { content: 'git 🧹' }],
        ] as const) {
          const [direct, proxied] = [
            await call(upstream, body, { method, path }),
            await call(url, body, { method, path }),
          ];
          expect(comparable(proxied)).toEqual(comparable(direct));
        }
        expect(events).toEqual([]);
      });
    });

    it("uses the agent's key, and adds none", async () => {
      const server = await startLlamaServer({ build, script, args: ['--api-key', 'hunter2'] });
      const { url, turns } = await proxyTo(server.url);
      const headers = { authorization: 'Bearer hunter2' };
      expect((await call(url, scriptedRequest(), { headers })).status).toBe(200);
      const refused = await call(url, scriptedRequest());
      expect(refused).toMatchObject({ status: 401, text: (await call(server.url, scriptedRequest())).text });
      const [first = []] = await turns(2);
      expect(ofType(first, 'settings').values.seed).toBe(ofType(first, 'request').added.seed);
      expect(JSON.stringify(first)).not.toContain('hunter2');

      const send = {
        body: JSON.stringify(scriptedRequest({ stream: false, logprobs: true })),
        out: { dir: scratchDir() },
      };
      await expect(sendRequest({ ...send, upstream: server })).rejects.toMatchObject({
        code: 'server-unauthorized',
      });
      const sent = readRecords(await sendRequest({ ...send, upstream: { ...server, apiKey: 'hunter2' } }));
      expect(sent[0].source).toBe('send');
      expect(sent.filter((record) => record.json?.choices[0].logprobs).length).toBeGreaterThan(10);
    });

    it('frees the slot when the agent hangs up', async () => {
      const server = await startLlamaServer({ build, script });
      const { url, turns } = await proxyTo(server.url);
      const endless = { tools: undefined, grammar: 'root ::= "a"{1000} "b"{1000} "c"{1000} "d"{1000}' };
      const reply = await open(url, scriptedRequest(endless));
      await once(reply, 'data');
      reply.destroy();
      expect((await turns(1))[0]!.at(-1).reason).toBe('client-left');
      const slots = async () => (await call(server.url, undefined, { method: 'GET', path: '/slots' })).text;
      await expect.poll(slots).not.toContain('"is_processing":true');
      expect(Number(/"n_decoded":(\d+)/.exec(await slots())?.[1])).toBeLessThan(4000);
    });

    it('works through a router, whose capabilities belong to a model', async () => {
      const models = scratchDir();
      for (const name of ['one', 'two'])
        copyFileSync(scriptedModelFile(script), join(models, `${name}.gguf`));
      const router = await startLlamaServer({ build, args: ['--models-dir', models], env: SLOTS_DEBUG });
      expect(await probeServer(router)).toMatchObject({
        router: true,
        models: ['one', 'two'],
        grammar: 'unknown',
      });
      await expect(probeServer(router, 'three')).rejects.toThrow('Its models: one, two');

      const { url, turns } = await proxyTo(router.url);
      const request = scriptedRequest({ model: 'two' });
      // b7423 refuses requests while it loads the model, with or without the proxy.
      let count = 0;
      await expect.poll(async () => (count++, (await call(url, request)).status)).toBe(200);
      expect(comparable(await call(url, request))).toEqual(comparable(await call(router.url, request)));
      const records = (await turns(count + 1)).at(-1)!;
      expect(ofType(records, 'server')).toMatchObject({ model: 'two', template: expect.any(String) });
      expect(ofType(records, 'settings').values.seed).toBe(ofType(records, 'request').added.seed);
      expect(await probeServer(router)).toMatchObject({
        server: { model: 'two' },
        grammar: build === 9222 ? 'visible' : expect.any(String),
      });
    });
  });
}
