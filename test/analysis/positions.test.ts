import { expect, test } from 'vitest';
import { analyseRecords } from '../../src/analysis/analyse';
import { samplerOdds } from '../../src/turn/sampler';
import { END, textOf, tokensOf } from '../support/turns';

const entry = (id, token, logprob = -0.1) => ({ id, token, bytes: [...Buffer.from(token)], logprob });
const chunk = (count, delta, sent, piece = sent?.token) => ({
  type: 'frame',
  json: {
    choices: [
      {
        index: 0,
        delta,
        logprobs: sent && { content: [{ top_logprobs: [entry(sent.id, piece)], ...sent }] },
      },
    ],
    timings: count && { predicted_n: count },
  },
});
const pieces = (turn) => tokensOf(turn).map((token) => token.piece);

test('a speculative batch that shares its last position is spread out', () => {
  const records = [1, 4, 4, 4, 5].map((count, at) =>
    chunk(count, { content: `w${at}` }, entry(at, `w${at}`)),
  );
  expect(pieces(analyseRecords([...records, END]))).toEqual(['w0', 'w1', 'w2', 'w3', 'w4']);
});

test('a draft token reported as certain, with no candidates, is unknown', () => {
  const drafted = chunk(1, { content: 'a' }, { ...entry(1, 'a', 0), top_logprobs: [] });
  expect(analyseRecords([drafted, END]).tokens.at(0)).toMatchObject({ id: 1, p: null });
});

test('text held back for a stop string is not taken for the next token’s piece', () => {
  const mainline = analyseRecords([chunk(2, { content: 'STay' }, entry(8, 'STay'), 'ay'), END]);
  expect(tokensOf(mainline).map((token) => textOf(mainline, token))).toEqual(['ST', 'ay']);
  const fork = analyseRecords([
    chunk(1, {}, entry(7, ''), 'ST'),
    chunk(2, { content: 'STay' }, entry(8, 'STay'), 'ay'),
    END,
  ]);
  expect(pieces(fork)).toEqual(['ST', 'ay']);
  expect(fork.text).toBe('STay');
});

test('an empty think block does not swallow the answer', () => {
  const server = { type: 'server', flavor: 'mainline', template: '<tool_call>\n{"name"' };
  const turn = analyseRecords([
    server,
    chunk(1, {}, entry(1, '<think>')),
    chunk(5, { content: 'Hi' }, entry(2, 'Hi')),
    END,
  ]);
  expect(turn.spans.map((span) => [span.kind, textOf(turn, span)])).toEqual([
    ['marker', '<think></think>'],
    ['content', 'Hi'],
  ]);
});

test('a position beyond all reason is refused', () => {
  expect(() => analyseRecords([chunk(2e9, { content: 'a' }, entry(1, 'a'))])).toThrow(
    /limit of 5,000,000 tokens/,
  );
});

test.each([
  [{ temperature: 0 }, [1, 0, 0]],
  [{ temperature: 1, min_p: 0.2 }, [2 / 3, 1 / 3, 0]],
  [{ temperature: 1, top_p: 0.5 }, [1, 0, 0]],
  [{ temperature: 0.5, top_k: 2 }, [0.8, 0.2, 0]],
])('the sampler’s odds under %o', (settings, odds) => {
  expect(samplerOdds([0.6, 0.3, 0.1], settings)).toEqual(odds.map((share) => expect.closeTo(share)));
});
