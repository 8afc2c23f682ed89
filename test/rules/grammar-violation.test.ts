import { expect, test } from 'vitest';
import { analyseRecords } from '../../src/analysis/analyse';
import { END, textOf, tokensOf } from '../support/turns';
import { findingsOf, grammarOf, turnOf } from './grammar-turns';

const ANSWER = 'root ::= "n=" number\nnumber ::= [0-9]+';
const violations = (turn) => findingsOf(turn, 'grammar-violation');
const states = (turn) => tokensOf(turn).map((token) => token.state);

/** A chat stream of one token a chunk. `counts` are the server's positions, from 1. */
function streamOf(
  pieces: string[],
  {
    counts = pieces.map((_, at) => at + 1) as (number | null)[],
    total = pieces.length,
    finish = 'stop',
  } = {},
) {
  const frame = (choice, count) => ({
    type: 'frame',
    json: { choices: [choice], ...(count && { timings: { predicted_n: count } }) },
  });
  const chunks = pieces.map((token, at) => {
    const entry = { id: 10 + at, token, logprob: -0.1 };
    return frame(
      { delta: { content: token }, logprobs: { content: [{ ...entry, top_logprobs: [entry] }] } },
      counts[at],
    );
  });
  return [...chunks, frame({ delta: {}, finish_reason: finish }, total), END];
}

test.each(['request', 'log', 'slots', 'verbose'])(
  'names the first forbidden token of a grammar from %s',
  (source) => {
    const turn = turnOf(['n=', '4', 'x', 'y'], grammarOf(ANSWER, source));
    expect(violations(turn)).toMatchObject([
      {
        severity: 'error',
        cause: 'grammar',
        token: 2,
        message: 'The server emitted `x`, which its grammar forbids',
      },
    ]);
    expect(violations(turn)[0].evidence[0]).toContain('number ::= [0-9]+');
    expect(textOf(turn, violations(turn)[0].range)).toBe('x');
    expect(states(turn)).toEqual(['active', 'active', 'violated', 'violated']);
  },
);

test('does not blame the server for an attached grammar', () => {
  const [finding] = violations(turnOf(['n=', 'x'], grammarOf(ANSWER, 'attached')));
  expect(finding).toMatchObject({
    cause: 'unknown',
    message: expect.stringContaining('the attached grammar'),
  });
});

test("takes a misfit with an earlier turn's grammar for a wrong guess", () => {
  const turn = turnOf(['n=', 'x'], grammarOf(ANSWER, 'earlier-turn'));
  expect(violations(turn)).toEqual([]);
  expect(states(turn)).toEqual(['unknown', 'unknown']);
  expect(turn.notes).toMatchObject([{ message: expect.stringContaining('an earlier turn') }]);
});

test('never rests on a gap, however many tokens fit after it', () => {
  for (const steps of [
    [null, '4'],
    ['n=', null, '4', '2', 'x'],
  ]) {
    const turn = turnOf(steps, grammarOf(ANSWER));
    expect(violations(turn)).toEqual([]);
    expect(states(turn)).not.toContain('violated');
  }
  expect(violations(turnOf(['x', null, '4'], grammarOf(ANSWER)))).toMatchObject([{ token: 0 }]);
});

test('never rests on text with no tokens, or on a stream whose gaps cannot be seen', () => {
  const found = (...records) => violations(analyseRecords([grammarOf(ANSWER), ...records]));
  expect(found({ type: 'text', text: 'n=x' }, END)).toEqual([]);
  expect(found(...streamOf(['4', '2'], { counts: [null, null], total: 0 }))).toEqual([]);
  expect(found(...streamOf(['4', '2']))).toHaveLength(1);
});

test('claims no state for the withheld end of a turn that was cut off', () => {
  const lazy = grammarOf(ANSWER, 'verbose', { lazy: true, triggers: [{ kind: 'word', value: 'n=' }] });
  const turn = analyseRecords([lazy, ...streamOf(['So'], { total: 4, finish: 'length' })]);
  expect(states(turn)).toEqual(['waiting', 'waiting', 'unknown', 'unknown']);
});

test('allows any end token where the grammar may end, and only there', () => {
  expect(violations(turnOf(['n=', '4', '<|endoftext|>'], grammarOf(ANSWER)))).toEqual([]);
  expect(violations(turnOf(['n=', '<|endoftext|>'], grammarOf(ANSWER)))).toHaveLength(1);
  const unnamed = (finish) =>
    analyseRecords([grammarOf(ANSWER), ...streamOf(['n=', '4', '<|done|>'], { finish })]);
  expect(violations(unnamed('stop'))).toEqual([]);
  expect(violations(unnamed('length'))).toHaveLength(1);
});

test.each([
  ['invalid at line 1', 'root ::= ("a"', {}],
  ['left-recursive', 'root ::= root "a" | "a"', {}],
  ['too ambiguous', 'root ::= "a" root "b" | "a" root "c" | ""', {}],
  ['too large', 'root ::= "a"{1000}{1000}{1000}', {}],
  ['a backreference', ANSWER, { lazy: true, triggers: [{ kind: 'pattern', value: '(a)\\1' }] }],
])('gives a note and no finding for a grammar with the fault "%s"', (fault, text, extra) => {
  const turn = turnOf([...'a'.repeat(60), 'x'], grammarOf(text, 'verbose', extra));
  expect(violations(turn)).toEqual([]);
  expect(turn.notes).toMatchObject([{ code: 'grammar-unusable', message: expect.stringContaining(fault) }]);
});
