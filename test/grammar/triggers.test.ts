import { describe, expect, it } from 'vitest';
import { GrammarTracker } from '../../src/grammar/tracker';
import { eager, END, feed, lazy, token } from './helpers';

const CALL = 'root ::= "<call>" "{" [0-9]+ "}"';
const word = (value: string) => ({ kind: 'word', value }) as const;
const pattern = (value: string) => ({ kind: 'pattern', value }) as const;
const callToken = { kind: 'token', value: '<call>', token: 5 } as const;

describe('triggers', () => {
  it('fires on a word that begins and ends inside tokens', () => {
    const tracker = lazy(CALL, word('<call>'));
    expect(tracker.position.permission(token('anything'))).toBe('allowed');
    expect(feed(tracker, '<ca', 'é <ca', 'll>{', '1}')).toEqual(['waiting', 'waiting', 'active', 'complete']);
  });

  it('matches a token by its ID, or by its text where there is none', () => {
    expect(feed(lazy(CALL, callToken), token('<call>', 6), token(null, 5))).toEqual(['waiting', 'active']);
    expect(feed(lazy(CALL, callToken), '<ca', 'll>', '<call>')).toEqual(['waiting', 'waiting', 'active']);
  });

  it('replays from the first group that is not empty', () => {
    expect(feed(lazy(CALL, pattern('go(x?)\\s+(<call>)')), 'go ', ' <call>{1}')).toEqual([
      'waiting',
      'complete',
    ]);
  });

  it('keeps both readings where older builds replay more, until a token refutes one', () => {
    const spec = { text: 'root ::= "ab" "1"+ "x" | "b" "1"+ "y"', lazy: true, triggers: [pattern('a(b)')] };
    expect(feed(new GrammarTracker(spec), 'ab', '1', 'x')).toEqual(['unknown', 'unknown', 'complete']);
    expect(feed(new GrammarTracker(spec), 'ab', '1', 'y')).toEqual(['unknown', 'unknown', 'complete']);
    expect(feed(new GrammarTracker(spec), 'ab', 'z')).toEqual(['unknown', 'violated']);
    const recent = new GrammarTracker({ ...spec, generationPrompt: '' });
    expect(feed(recent, 'ab', '1', 'x')).toEqual(['active', 'active', 'violated']);
    expect(feed(lazy('root ::= "b" "c"', word('b'), word('ab')), 'ab')).toEqual(['active']);
    expect(feed(lazy('root ::= "ab" "c"', word('b'), word('ab')), 'ab')).toEqual(['active']);
  });

  it('knows named classes', () => {
    const tracker = lazy('root ::= [0-9] .*', pattern('[[:digit:]][^[:space:][:punct:]]'));
    expect(feed(tracker, '1 ', '2!', '3a')).toEqual(['waiting', 'waiting', 'active']);
  });

  it('holds a full pattern to the whole text', () => {
    const full = { kind: 'pattern-full', value: '\\s*(<call>)[\\s\\S]*' } as const;
    expect(feed(lazy(CALL, full), '\n', '<call>{')).toEqual(['waiting', 'active']);
    expect(feed(lazy(CALL, full), 'x', '<call>{', token(null, 1))).toEqual(['waiting', 'waiting', 'waiting']);
  });

  it('decides a lookahead on the text so far', () => {
    const tracker = () => lazy('root ::= ">>>" [a-z]+', pattern('>>>(?!all)'));
    expect(feed(tracker(), '>>>all', '>>>f')).toEqual(['waiting', 'active']);
    expect(feed(tracker(), '>>>')).toEqual(['active']);
  });

  it('replays tokens with their IDs', () => {
    expect(feed(lazy('root ::= <[3]> <[4]>', word('bc')), token('ab', 3), token('c', 4))).toEqual([
      'waiting',
      'complete',
    ]);
  });

  it('is violated when the grammar refuses what is replayed', () => {
    expect(feed(lazy(CALL, word('<call>')), '<call>!')).toEqual(['violated']);
  });

  it('waits over an unknown piece only if no text could matter', () => {
    expect(feed(lazy(CALL, callToken), token(null, 6), END)).toEqual(['waiting', 'waiting']);
    expect(feed(lazy(CALL, callToken), token(null))).toEqual(['unknown']);
    expect(feed(lazy(CALL, word('<call>')), END, token(null, 6))).toEqual(['waiting', 'unknown']);
  });

  it('sleeps during reasoning, unless it is eager', () => {
    const [sleeper, awake] = [lazy(CALL, word('<call>')), eager(CALL)];
    for (const tracker of [sleeper, awake]) tracker.setReasoning(true);
    sleeper.acceptImplied(null);
    expect([feed(sleeper, '<call>'), feed(awake, '<call>')]).toEqual([['waiting'], ['active']]);
    sleeper.setReasoning(false);
    expect(feed(sleeper, '{', '<call>')).toEqual(['waiting', 'active']);
  });

  it('waits for 100,000 tokens, on a pattern that would stall a backtracking engine too', () => {
    const tracker = lazy(CALL, pattern('(a+)+b'), {
      kind: 'pattern-full',
      value: '[\\s\\S]*?(<call>)[\\s\\S]*',
    });
    feed(tracker, ...Array(100_000).fill(token('aaaa')));
    expect(feed(tracker, 'a', '<call>{1}')).toEqual(['waiting', 'complete']);
  });
});

describe('implied text', () => {
  function after(tracker: ReturnType<typeof eager>, text: string | null, ...tokens: string[]) {
    tracker.acceptImplied(text);
    return [tracker.position.state, ...feed(tracker, ...tokens)];
  }

  it.each([
    ['"a" "b"', 'a \n b'],
    ['"a" "\\n\\t " "b"', 'ab'],
    ['"a" (" x" | "\\nb")', 'a b'],
    ['<t> !</t>* </t> "b"', '<t>some text</t>\nb'],
  ])('fits %s to %j', (body, text) => {
    expect(after(eager(`root ::= ${body}`), text)).toEqual(['complete']);
  });

  it('repairs its last whitespace by the token that follows', () => {
    expect(after(eager('root ::= "a b"'), 'a', 'b')).toEqual(['active', 'complete']);
    expect(after(eager('root ::= "a b"'), 'a ', ' b')).toEqual(['active', 'complete']);
  });

  it('gives no verdict that depends on the whitespace in which it ended', () => {
    const verdicts = (next: string) => {
      const tracker = eager('root ::= "a" " "? "b" | "a  c"');
      tracker.acceptImplied('a');
      const position = tracker.positionBefore(token(next));
      return [next, ' b', 'x'].map((piece) => position.permission(token(piece)));
    };
    expect(verdicts('b')).toEqual(['allowed', 'unknown', 'masked']);
    expect(verdicts('c')).toEqual(['allowed', 'masked', 'masked']);
    expect(verdicts('x')).toEqual(['unknown', 'unknown', 'unknown']);
  });

  it('does not turn a call that misfits into free text', () => {
    const grammar = 'root ::= "<c>\\n" "x 1" | "<c>" [^\\n]*';
    expect(after(eager(grammar), '<c>\nx 2')).toEqual(['unknown']);
  });

  it('gives unknown for a misfit, and violated only once a token has borne it out', () => {
    const grammar = 'root ::= "a" " "* "bc"';
    expect(after(eager(grammar), 'ax')).toEqual(['unknown']);
    expect(after(eager(grammar), null)).toEqual(['unknown']);
    expect(after(eager(grammar), 'a', 'x')).toEqual(['active', 'unknown']);
    expect(after(eager(grammar), 'a', 'b', 'x')).toEqual(['active', 'active', 'violated']);
    expect(after(eager('root ::= !<[4]>*'), 'a')).toEqual(['unknown']);
  });

  it('can hold a trigger, or part of one', () => {
    expect(after(lazy(CALL, callToken), 'so <call>\n{1', '}')).toEqual(['active', 'complete']);
    expect(after(lazy('root ::= <[5]> "x"', callToken), '<call>x')).toEqual(['complete']);
    expect(after(lazy(CALL, word('<call>{')), 'so <call>\n{1}')).toEqual(['complete']);
    expect(after(lazy(CALL, word('<call>')), 'so <ca', 'll>{1}')).toEqual(['waiting', 'complete']);
    expect(after(lazy(CALL, word('<call>')), '<ca', 'll>!')).toEqual(['waiting', 'unknown']);
    expect(after(lazy(CALL, callToken), null)).toEqual(['unknown']);
  });
});
