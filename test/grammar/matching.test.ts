import { readFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { GrammarTracker } from '../../src/grammar/tracker';
import { readTriggers } from '../../src/apis/generation-settings';
import { fixture } from '../support/files';
import { eager, END, feed, matches, token } from './helpers';

describe('GBNF', () => {
  it.each([
    ['root ::= | "a"', ['', 'a'], ['aa']],
    ['root ::= "a" |\n "b" # or\n# done', ['a', 'b'], ['']],
    ['root ::= (\r\n"a" # one\r\n| "b"\r\n)+\r\n', ['ab'], ['']],
    ['root ::= "ab"{2}', ['abab'], ['abb']],
    ['root ::= "a"{ 1 , 2 } "b"{2,} "c"{0}', ['abb', 'aabbb'], ['aaabb', 'ab', 'abbc']],
    ['root ::= . .', ['\n😀'], ['😀']],
    [String.raw`root ::= "\x41\u00e9\U0001F600\t\"\\\[\]#"`, ['Aé😀\t"\\[]#'], ['A']],
    ['root ::= [^a-c] [x-] [-😀] [] ""', ['d-😀', 'éx-'], ['bx-', 'dy-']],
    ['root ::= "a"\nroot ::= "b"', ['b'], ['a']],
    ['root ::= ("a"?)* "b"', ['aab', 'b'], ['a']],
    ['root ::= "(" root ")" | ""', ['(())'], ['(()']],
  ])('%j', (grammar, good, bad) => {
    expect([...good, ...bad].filter((text) => matches(grammar, text))).toEqual(good);
  });
});

describe('states', () => {
  it('is none without a grammar', () => {
    expect(feed(eager(''), 'a', END)).toEqual(['none', 'none']);
  });

  it('is complete only when nothing but the end may follow', () => {
    expect(feed(eager('root ::= "a" "b"?'), 'a', 'b', END)).toEqual(['active', 'complete', 'complete']);
    expect(feed(eager('root ::= "a" "b"?'), 'a', END)).toEqual(['active', 'complete']);
  });

  it('stays violated after a masked token or an early end', () => {
    expect(feed(eager('root ::= "ab"'), 'b', 'a')).toEqual(['violated', 'violated']);
    expect(feed(eager('root ::= "ab"'), 'a', END)).toEqual(['active', 'violated']);
  });

  it('is unknown after an unknown piece, which is no problem of the grammar', () => {
    const tracker = eager('root ::= .*');
    expect(feed(tracker, token(null, 7), 'a')).toEqual(['unknown', 'unknown']);
    expect(tracker.problem).toBeNull();
  });

  it('feeds the generation prompt to an eager grammar that takes it', () => {
    expect(eager('root ::= <bot> "\\n" "x"', '<bot>\n').position.place()?.expected).toEqual(['"x"']);
    expect(eager('root ::= "y"', '<bot>\n').position.place()?.expected).toEqual(['"y"']);
  });
});

describe('tokens', () => {
  const verdict = (grammar: string, piece: Parameters<typeof token>[0], id?: number) =>
    eager(grammar).position.permission(token(piece, id));

  it('masks an empty piece and a leading NUL, and reads up to a later NUL', () => {
    expect(['', '\0a', [0], 'a\0b'].map((piece) => verdict('root ::= [^b]*', piece))).toEqual([
      'masked',
      'masked',
      'masked',
      'allowed',
    ]);
  });

  it('follows a character over several tokens', () => {
    const bytes = [token([0x61, 0xf0]), token([0x9f, 0x98]), token([0x80])];
    expect(feed(eager('root ::= "a😀"'), ...bytes)).toEqual(['active', 'active', 'complete']);
    expect(feed(eager('root ::= .*'), token([0xc3]), 'a')).toEqual(['active', 'violated']);
    expect([[0xc3], [0xc4], [0xa9]].map((piece) => verdict('root ::= "é"', piece))).toEqual([
      'allowed',
      'masked',
      'masked',
    ]);
    expect([[0xc3], [0xc4], [0xc1]].map((piece) => verdict('root ::= [^é]', piece))).toEqual([
      'masked',
      'allowed',
      'masked',
    ]);
  });

  it('matches token terminals as whole tokens', () => {
    const grammar = 'root ::= <think> !</think>* </think> <[9]>';
    expect(feed(eager(grammar), '<think>', 'a b', '</', '</think>', token(null, 9)).slice(-2)).toEqual([
      'active',
      'complete',
    ]);
    expect(verdict(grammar, '<')).toBe('masked');
    expect([9, 8, undefined].map((id) => verdict('root ::= !<[9]>', 'a', id))).toEqual([
      'masked',
      'allowed',
      'unknown',
    ]);
  });
});

describe('places', () => {
  it('does not lengthen the path over repetition or tail recursion', () => {
    const tracker = eager(
      'root ::= "[" list "]"\nlist ::= item ("," more)?\nmore ::= list\nitem ::= [a-z]{1,3}',
    );
    feed(tracker, '[', 'a,');
    const { position } = tracker;
    feed(tracker, ...'bc,'.repeat(100));
    expect(tracker.position).toBe(position);
    expect(position.place()?.rulePath).toEqual(['root', 'list', 'item']);
  });

  it('keeps true nesting, and stops at the rule that holds every possibility', () => {
    const tracker = eager('root ::= "(" (root | a | b) ")"\na ::= "a"\nb ::= "b"');
    feed(tracker, '((');
    expect(tracker.position.place()).toMatchObject({
      rulePath: ['root', 'root'],
      expected: ['"("', '"a"', '"b"'],
    });
  });

  it('describes the first character that is refused', () => {
    const grammar = 'root ::= "x" n\nn ::= [0-9]*';
    expect(eager(grammar).position.refusal(token('x1'))).toBeNull();
    expect(eager(grammar).position.refusal(token('x1y'))).toEqual({
      rule: 'n',
      definition: 'n ::= [0-9]*',
      rulePath: ['root', 'n'],
      expected: ['[0-9]', 'end of generation'],
      ranges: [{ start: 21, end: 26 }],
    });
  });
});

describe('the tool grammars of real servers', () => {
  const read = (...parts: string[]) => JSON.parse(readFileSync(fixture('recordings', ...parts), 'utf8'));
  function afterKey(settings: { grammar: string; grammar_triggers: unknown }) {
    const tracker = new GrammarTracker({
      text: settings.grammar,
      lazy: true,
      triggers: readTriggers(settings.grammar_triggers),
    });
    tracker.acceptImplied(
      '<|tool_calls_section_begin|><|tool_call_begin|>functions.execute_command:0<|tool_call_argument_begin|>',
    );
    feed(tracker, '{"', 'command', '":');
    return tracker.position;
  }

  it("refuses the space in the 2025 fork's", () => {
    const position = afterKey(read('ik-2025-12-dot-prefix', 'slots.json')[0]);
    const path = position.refusal(token(' "'))?.rulePath;
    expect([path?.[0], ...(path?.slice(-2) ?? [])]).toEqual([
      'root',
      'func-execute-command-kv-command',
      'string',
    ]);
    expect(position.permission(token('".'))).toBe('allowed');
  });

  it("demands the space in b7423's", () => {
    const position = afterKey(
      read('b7423-verbose-dot-prefix', 'chat-whole.json').__verbose.generation_settings,
    );
    expect(position.refusal(token('"'))?.rule).toBe('func-execute-command-kv-command');
  });

  it("allows both in b9222's", () => {
    const position = afterKey(read('b9222-verbose', 'chat-whole.json').__verbose.generation_settings);
    expect(['"', ' "', 'x'].map((piece) => position.permission(token(piece)))).toEqual([
      'allowed',
      'allowed',
      'masked',
    ]);
  });
});
