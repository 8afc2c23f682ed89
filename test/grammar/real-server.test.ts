/** At temperature 0 a server emits the likeliest token that its grammar allows, so every likelier one is masked. */
import fc from 'fast-check';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { GrammarTracker } from '../../src/grammar/tracker';
import type { GrammarToken } from '../../src/grammar/types';
import { pieceFromBytes, pieceLabel } from '../../src/trace/piece';
import { readTriggers } from '../../src/apis/generation-settings';
import { startLlamaServer, type LlamaServer } from '../support/llama-server';
import { describeWith } from '../support/programs';
import { loadScript } from '../support/scripted-model';

const EOS = '<|im_end|>';
const MARKERS = ['<think>', '</think>'];
const [EMOJI_HEAD, EMOJI_TAIL] = ['<0xF0><0x9F>', '<0x98><0x80>'];
const PROMPTS = [...'abx12{}":, é', ...MARKERS];
const PIECES = [
  ...PROMPTS,
  'ab',
  'ba',
  '{"',
  '":',
  ' "',
  '"}',
  '",',
  '12',
  '\n',
  'a\0b',
  '\0',
  EMOJI_HEAD,
  EMOJI_TAIL,
  EOS,
];

/** After each piece, all the pieces in an order of its own. */
const orders = fc.sample(fc.shuffledSubarray(PIECES, { minLength: PIECES.length }), {
  seed: 2,
  numRuns: PIECES.length,
});
const ranking = new Map(PIECES.map((piece, index) => [piece, orders[index]!]));
ranking.set('x', ['ab', ...PIECES.filter((piece) => piece !== 'ab')]);
ranking.set('ab', ['{"', ...PIECES.filter((piece) => piece !== '{"')]);
const next = Object.fromEntries(
  [...ranking].map(([piece, order]) => [
    piece,
    Object.fromEntries(order.map((follower, rank) => [follower, 0.3 * 0.7 ** rank])),
  ]),
);

const OBJECT = String.raw`"{" pair ("," " "? pair){1,2} "}"
pair ::= string ":" (| " ") (string | [0-9]{1,3})
string ::= "\"" [a-zé ]{0,4} "\""`;

const CASES = [
  { grammar: `root ::= ${OBJECT}` },
  { grammar: 'root ::= ("ab" | "a" | "") [12]{2,4} "ba"? "x"' },
  { grammar: 'root ::= ([😀é] [^a-z\\x80-\\U0010FFFF]){3} "😀"' },
  { grammar: 'root ::= "{" ("{" ("a" | "b"){1,5} "}")? "}" # nested' },
  { grammar: 'root ::= <think> (!</think>){0,1} </think> <[97]> "b"' },
  { grammar: `root ::= "b" ${OBJECT}`, triggers: [{ type: 1, value: 'b{"' }] },
  { grammar: `root ::= ${OBJECT}`, triggers: [{ type: 3, value: '[\\s\\S]*?b(\\{)(?!x)[\\s\\S]*' }] },
];

for (const build of [7423, 9222] as const) {
  describeWith([`llama-${build}`], `the matcher beside b${build}`, () => {
    let server: LlamaServer;
    const vocabulary = new Map<string, GrammarToken>();
    const post = async (path: string, body: object) => {
      const response = await fetch(server.url + path, { method: 'POST', body: JSON.stringify(body) });
      const text = await response.text();
      expect(response.status, text).toBe(200);
      return JSON.parse(text);
    };
    const complete = (after: string, fields: object) =>
      post('/completion', {
        prompt: [vocabulary.get(after)?.id ?? 97],
        temperature: 0,
        return_tokens: true,
        ...fields,
      });

    beforeAll(async () => {
      server = await startLlamaServer({ build, script: { ...loadScript('prefers-space'), next } });
      const reply = await complete('a', { n_predict: 1, n_probs: PIECES.length, grammar: 'root ::= "a"' });
      ranking.get('a')!.forEach((label, rank) => {
        const { id, bytes } = reply.completion_probabilities[0].top_logprobs[rank];
        if (label !== EOS) expect(pieceLabel(pieceFromBytes(bytes))).toBe(label);
        vocabulary.set(label, { id, piece: pieceFromBytes(bytes), endsGeneration: label === EOS });
      });
    });
    afterAll(() => server.stop());

    it.each(CASES)('$grammar', async ({ grammar, triggers }) => {
      let masked = 0;
      for (const prompt of triggers ? ['x'] : PROMPTS) {
        const lazy = triggers !== undefined;
        const reply = await complete(prompt, {
          n_predict: 80,
          grammar,
          grammar_lazy: lazy,
          grammar_triggers: triggers ?? [],
        });
        const tracker = new GrammarTracker({ text: grammar, lazy, triggers: readTriggers(triggers) });
        let last = prompt;
        for (const id of reply.tokens) {
          const order = ranking.get(last)!;
          const rank = order.findIndex((label) => vocabulary.get(label)!.id === id);
          const verdicts = order
            .slice(0, rank + 1)
            .map((label) => tracker.position.permission(vocabulary.get(label)!));
          expect(verdicts, `${reply.content} after ${last}`).toEqual([
            ...Array(rank).fill('masked'),
            'allowed',
          ]);
          masked += rank;
          last = order[rank]!;
          tracker.accept(vocabulary.get(last)!);
        }
        expect(tracker.position.state).toBe('complete');
      }
      expect(masked).toBeGreaterThan(10);
    });
  });
}
