import { beforeAll, describe, expect, it } from 'vitest';
import { analyseRecords } from '../../src/analysis/analyse';
import { startLlamaServer } from '../support/llama-server';
import { describeWith } from '../support/programs';
import { scriptedRequest } from '../support/scripted-model';
import { tokensOf } from '../support/turns';
import { call, ofType, proxyTo } from './harness';
import { MESSAGES_REQUEST, rawRequest, RESPONSES_REQUEST, SLOTS_DEBUG, toolNamed } from './requests';

const script = 'prefers-space';
const NAMES = ['alpha', 'beta', 'gamma', 'delta'];
const ROUTES = [
  { source: 'verbose', args: ['-v', '--log-disable'], env: {} },
  { source: 'slots', args: [], env: SLOTS_DEBUG },
];
const grammars = <T extends { type: string }>(records: T[]) =>
  records.filter(({ type }) => type === 'grammar');

for (const build of [7423, 9222] as const) {
  describeWith([`llama-${build}`], `b${build}`, () => {
    describe.each(ROUTES)('with the grammar from $source', ({ source, args, env }) => {
      let upstream: string;
      beforeAll(async () => {
        upstream = (await startLlamaServer({ build, script, env, args: [...args, '-np', '4'] })).url;
      });

      it.each([undefined, 1])(
        'four agents at once get their own tokens and grammar, seed %s',
        async (seed) => {
          const { url, turns } = await proxyTo(upstream);
          const ask = (name: string) =>
            call(url, scriptedRequest({ seed, max_tokens: 200, tools: [toolNamed(name)] }));
          await Promise.all(NAMES.map(ask));
          for (const records of await turns(4)) {
            const { name } = JSON.parse(ofType(records, 'request').body).tools[0].function;
            const turn = analyseRecords(records);
            expect(new Set(records.flatMap((record) => record.json?.id ?? [])).size).toBe(1);
            expect(turn.grammar?.source).toBe(source);
            expect(NAMES.filter((one) => turn.grammar?.text.includes(one))).toEqual([name]);
            expect(NAMES.filter((one) => turn.prompt?.includes(one))).toEqual([name]);
            expect(tokensOf(turn).filter(({ id }) => id !== null).length).toBeGreaterThan(4);
          }
        },
      );

      it('has the text of the preserved tokens and the end token', async () => {
        const { url, turns } = await proxyTo(upstream);
        await call(url, scriptedRequest());
        const [records = []] = await turns(1);
        const pieces = new Map(
          records.filter(({ type }) => type === 'piece').map(({ id, piece }) => [id, piece]),
        );
        const preserved = analyseRecords(records).settings.preserved_tokens as number[];
        expect(preserved.length).toBeGreaterThan(0);
        expect([...pieces.keys()]).toEqual(expect.arrayContaining(preserved));
        expect(pieces.get(258)).toBe('<|im_end|>');
      });

      it("takes a request's own grammar as the server does", async () => {
        const { url, turns } = await proxyTo(upstream);
        const own = {
          grammar: 'root ::= " local" " fun"',
          grammar_lazy: true,
          grammar_triggers: [{ type: 2, value: ' local' }],
        };
        await call(url, { ...(await rawRequest(upstream)), ...own }, { path: '/v1/completions' });
        await call(url, scriptedRequest({ tools: undefined, ...own }));
        const recorded = await turns(2);
        for (const records of recorded) {
          const { source: first, text, lazy, triggers } = grammars(records)[0];
          expect(first).toBe('request');
          expect(analyseRecords(records).grammar).toMatchObject({ source, text, lazy, triggers });
        }
        expect(recorded.map((records) => grammars(records)[0].lazy)).toEqual([true, false]);
      });

      if (source === 'verbose') {
        it('gives a later turn with the same tools the grammar at its start', async () => {
          const { url, turns } = await proxyTo(upstream);
          const later = [{ temperature: 0.1 }, { tools: [toolNamed('other')] }, { tool_choice: 'required' }];
          for (const change of [{}, ...later]) await call(url, scriptedRequest(change));
          const recorded = await turns(4);
          const atStart = recorded.map(
            (records) => analyseRecords(records.slice(0, records.indexOf(ofType(records, 'frame')))).grammar,
          );
          const first = { ...analyseRecords(recorded[0]!).grammar, source: 'earlier-turn' };
          expect(atStart).toEqual([null, first, null, null]);
        });
      } else {
        const others: [string, object][] = [['/v1/messages', MESSAGES_REQUEST]];
        if (build === 9222) others.push(['/v1/responses', { ...RESPONSES_REQUEST, seed: 3 }]);
        it.each(others)('finds the slot of %s by its prompt', async (path, request) => {
          const { url, turns } = await proxyTo(upstream);
          await call(url, request, { path });
          expect(ofType((await turns(1))[0]!, 'grammar')?.text).toContain('execute_command');
        });
      }
    });

    it('records the prompt on a stock server', async () => {
      const server = await startLlamaServer({ build, script });
      const { url, turns } = await proxyTo(server.url);
      await call(url, scriptedRequest());
      const turn = analyseRecords((await turns(1))[0]!);
      expect(turn).toMatchObject({ grammar: null, prompt: (await rawRequest(server.url)).prompt });
    });
  });
}
