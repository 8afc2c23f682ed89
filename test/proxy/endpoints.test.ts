import { beforeAll, describe, expect, it } from 'vitest';
import { analyseRecords } from '../../src/analysis/analyse';
import { sendRequest } from '../../src/exchange/send';
import { scratchDir } from '../support/files';
import { startLlamaServer } from '../support/llama-server';
import { describeWith } from '../support/programs';
import { scriptedRequest } from '../support/scripted-model';
import { faultsOf, tokensOf } from '../support/turns';
import { call, CHAT, ofType, proxyTo, readRecords, steady } from './harness';
import { MESSAGES_REQUEST, rawRequest, RESPONSES_REQUEST } from './requests';

const CALL = [{ name: 'execute_command', arguments: { command: 'git checkout -f' } }];
const RAW_VARIANTS = [
  {},
  { stream: false },
  { n_probs: 2 },
  { logprobs: 2, stream: false },
  { timings_per_token: true },
  { max_tokens: 3 },
  { stop: [' edits'] },
  { stop: ['al edi'] },
  { stop: [' local x'] },
  { stream: false, return_tokens: true },
  { stream: false, n: 2 },
  { stream: false, prompt: ['a', 'b'], max_tokens: 1, grammar: 'root ::= "A"' },
  { stream: false, response_fields: ['content', 'generation_settings/seed'] },
  { prompt: 7.5 },
];

/** Also blanks what depends on the slot that ran the request, and on its cache. */
const comparable = ({ status, text }: Awaited<ReturnType<typeof call>>) => ({
  status,
  events: steady(text)
    .replace(/"(id_slot|cached_tokens|cache_read_input_tokens|input_tokens)":\d+/g, '')
    .split('\n\n'),
});

for (const build of [7423, 9222] as const) {
  describeWith([`llama-${build}`], `b${build}`, () => {
    describe.each([[[]], [['-v', '--log-disable']]])('with %j', (args: string[]) => {
      let upstream: string;
      beforeAll(async () => {
        upstream = (await startLlamaServer({ build, script: 'prefers-space', args })).url;
      });

      /** Sends each request directly and through a proxy, and gives the turns. */
      async function compare(path: string, requests: object[]) {
        const { url, turns } = await proxyTo(upstream);
        await call(upstream, requests[0], { path });
        for (const [index, request] of requests.entries()) {
          const direct = comparable(await call(upstream, request, { path }));
          expect.soft(comparable(await call(url, request, { path })), `request ${index}`).toEqual(direct);
        }
        return (await turns(requests.length)).map((records) => analyseRecords(records));
      }

      it.each(['/completion', '/completions', '/v1/completions'])('records %s', async (path) => {
        const raw = await rawRequest(upstream);
        const turns = await compare(
          path,
          RAW_VARIANTS.map((variant) => ({ ...raw, ...variant })),
        );
        for (const turn of turns.slice(0, 2)) {
          expect(turn.calls).toMatchObject(CALL);
          expect(turn.prompt).toBe(raw.prompt);
          expect(tokensOf(turn)).toHaveLength(29);
          expect(tokensOf(turn).at(-1)).toMatchObject({ id: 258 });
          expect(turn.text).toMatch(/<\|im_end\|>$/);
          expect(faultsOf(turn)).toEqual([]);
        }
        expect(turns[5]?.message?.finishReason).toBe('length');
      });

      const textOnly: [string, object][] = [['/v1/messages', MESSAGES_REQUEST]];
      if (build === 9222) textOnly.push(['/v1/responses', RESPONSES_REQUEST]);
      it.each(textOnly)('records %s', async (path, request) => {
        for (const turn of await compare(path, [request, { ...request, stream: false }])) {
          expect(turn.calls).toMatchObject(CALL);
          expect(turn.spans.length).toBeGreaterThan(1);
          expect(turn.prompt).toContain('Throw away');
          expect(turn.notes[0]).toMatchObject({ code: 'text-only', message: expect.stringContaining(path) });
        }
      });

      it('passes images and several choices on unharmed', async () => {
        const image = { type: 'image_url', image_url: { url: 'data:image/png;base64,AAAA' } };
        await compare(CHAT, [scriptedRequest({ messages: [{ role: 'user', content: [image] }] })]);
        const { url, turns } = await proxyTo(upstream);
        // The choices' events interleave as the slots happen to run.
        const sorted = async (to: string) =>
          comparable(await call(to, scriptedRequest({ n: 2 }))).events.sort();
        expect(await sorted(url)).toEqual(await sorted(upstream));
        expect(analyseRecords((await turns(1))[0]!).calls).toMatchObject(CALL);
      });

      it('sends a request to the API that it was written for', async () => {
        for (const [path, request] of [['/v1/completions', await rawRequest(upstream)], ...textOnly]) {
          const options = { upstream: { url: upstream }, out: { dir: scratchDir() } };
          const records = readRecords(await sendRequest({ ...options, body: JSON.stringify(request) }));
          expect(ofType(records, 'request').path).toBe(path);
          expect(analyseRecords(records).calls).toMatchObject(CALL);
        }
      });
    });
  });
}
