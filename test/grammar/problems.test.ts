import { describe, expect, it } from 'vitest';
import { eager, feed, lazy, token } from './helpers';

const lines = (count: number, line: (n: number) => string) =>
  Array.from({ length: count }, (_, n) => line(n)).join('\n');
const DOUBLING = `${lines(40, (n) => `r${n} ::= r${n + 1} "a" | r${n + 1} "b"`)}\nr40 ::= "x"`;

describe('a grammar that cannot be followed', () => {
  it.each([
    ['line 2, column 9: the text ends before the closing "', 'root ::= a\na ::= "x'],
    ['unknown escape \\q', 'root ::= "\\q"'],
    ['expected 2 hex digits', 'root ::= "\\x4"'],
    ['expected ::=', 'my_rule ::= "a"'],
    ["expected a rule's name", 'root ::= "a"\n| "b"'],
    ['nothing to repeat', 'root ::= ""*'],
    ['maximum is below', 'root ::= "a"{3,2}'],
    ['uses the rule b but never', 'root ::= b'],
    ['no rule named root', 'a ::= "a"'],
    ['LLGuidance', '%llguidance {}\nstart: "a"'],
    ['root is left-recursive', 'root ::= a root "x" | "y"\na ::= | "a"'],
    ['repeats something that can be empty', 'root ::= ("a" |)*'],
    ['too ambiguous or recursive', 'root ::= a root "x" | "y"\na ::= "a"?'],
    ['too ambiguous or recursive', `root ::= r0\n${DOUBLING}`],
    ['too large', 'root ::= "a"{1000}{1000}{1000}'],
    ['too large', `root ::= "a"{${'9'.repeat(400)}}`],
    ['too large', `root ::= "${'a'.repeat(2_000_000)}"`],
    ['nests groups', `root ::= ${'('.repeat(100_000)}`],
  ])('%s', (problem, grammar) => {
    const tracker = eager(grammar);
    expect(tracker.problem).toContain(problem);
    expect(feed(tracker, 'a')).toEqual(['unknown']);
  });

  it('gives up on growing ambiguity at the same token, whatever is cached', () => {
    const givesUpAt = () => {
      const tracker = eager('root ::= "a" root "b" | "a" root "c" | ""');
      const at = feed(tracker, ...'a'.repeat(40)).indexOf('unknown');
      expect(tracker.problem).toContain('too ambiguous');
      return at;
    };
    expect(givesUpAt()).toBe(givesUpAt());
  });

  it('gives up on a turn whose every token is costly', () => {
    const tracker = eager(`root ::= (${Array(3000).fill('"a"').join('|')})*`);
    feed(tracker, ...'a'.repeat(1000));
    expect(tracker.problem).toContain('the turn took over');
  });

  it('has no verdict on a candidate that explodes', () => {
    const tracker = eager(`root ::= "a" | "!" r0\n${DOUBLING}`);
    expect(tracker.position.permission(token('!'))).toBe('unknown');
    expect(feed(tracker, 'a')).toEqual(['complete']);
  });

  it.each([
    ['(a', 'unmatched ('],
    ['a)', 'unmatched )'],
    ['[a', 'ends in the middle'],
    ['*a', 'repeats nothing'],
    ['(a)\\1', 'a backreference'],
    ['(?<=a)b', 'do not have'],
    ['[[:vowel:]]', 'unknown class'],
    ['('.repeat(1000), 'nests over'],
    ['((a{999}){999}){999}', 'too large'],
    ['(?:(?=[ab]{0,60}c)[ab]|[ab])*d', 'too costly'],
  ])('names the fault of the trigger pattern %#', (value, problem) => {
    const tracker = lazy('root ::= "a"', { kind: 'pattern', value });
    expect(feed(tracker, 'ab'.repeat(100))).toEqual(['unknown']);
    expect(tracker.problem).toContain(problem);
  });
});

describe('a large grammar or text', () => {
  it('follows a long chain of rules', () => {
    const tracker = eager(`root ::= r0\n${lines(30_000, (n) => `r${n} ::= r${n + 1}`)}\nr30000 ::= "x"`);
    expect(tracker.position.place()?.rulePath.at(-1)).toBe('r30000');
    expect(feed(tracker, 'x')).toEqual(['complete']);
  });

  it('follows nesting deep enough to empty the caches on the way', () => {
    const tracker = eager('root ::= "(" root ")" | "x"');
    feed(tracker, ...Array(40_000).fill(token('(')));
    expect(tracker.position.place()?.rulePath).toHaveLength(40_001);
    expect(feed(tracker, 'x', ')'.repeat(39_999), ')')).toEqual(['active', 'active', 'complete']);
  });
});
