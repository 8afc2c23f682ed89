import fc from 'fast-check';
import { expect, it } from 'vitest';
import { TriggerWatch } from '../../src/grammar/triggers';
import { eager, END, lazy, token } from './helpers';
import { reference, spell, type Node } from './reference';

const char = fc.constantFrom('a', 'b', '😀');
const text = fc.string({ unit: char, minLength: 1, maxLength: 2 });
const literal = text.map((value): Node => ({ kind: 'literal', text: value }));
const charClass = fc
  .tuple(fc.array(char, { minLength: 1, maxLength: 2 }), fc.boolean())
  .map(([members, negated]): Node => ({ kind: 'class', members, negated }));
// A literal comes first, and the call is optional, so that recursion is never on the left and always ends.
const recursion = literal.map((first): Node => ({
  kind: 'sequence',
  parts: [first, { kind: 'repeat', body: { kind: 'root' }, min: 0, max: 1 }],
}));

function tree(depth: number): fc.Arbitrary<Node> {
  if (depth === 0) return fc.oneof(literal, charClass, recursion);
  const inner = tree(depth - 1);
  return fc.oneof(
    inner,
    fc.array(inner, { maxLength: 3 }).map((parts): Node => ({ kind: 'sequence', parts })),
    fc.array(inner, { minLength: 1, maxLength: 3 }).map((parts): Node => ({ kind: 'choice', parts })),
    fc
      .tuple(inner, fc.nat(2), fc.constantFrom(1, 2, Infinity))
      .map(([body, min, more]): Node => ({ kind: 'repeat', body, min, max: min + more })),
  );
}

it('agrees with the reference matcher on every verdict and state', () => {
  let compared = 0;
  const property = fc.property(tree(3), fc.array(text, { minLength: 6, maxLength: 10 }), (root, pieces) => {
    const tracker = eager(`root ::= ${spell(root)}`);
    let written = '';
    for (const piece of pieces) {
      if (tracker.problem) return void expect(tracker.problem).toMatch(/can be empty|too ambiguous/);
      if (written.length > 4) return;
      const [now, next] = [reference(root, written), reference(root, written + piece)];
      const allowed = next.whole || next.continues;
      expect(tracker.position.state).toBe(now.continues ? 'active' : 'complete');
      expect(tracker.position.permission(END)).toBe(now.whole ? 'allowed' : 'masked');
      expect(tracker.position.permission(token(piece))).toBe(allowed ? 'allowed' : 'masked');
      compared++;
      if (!allowed) continue;
      tracker.accept(token(piece));
      written += piece;
    }
  });
  fc.assert(property, { seed: 2, numRuns: 400 });
  expect(compared).toBeGreaterThan(1000);
});

const repeated = fc
  .tuple(
    fc.constantFrom('a', 'b', '.', '\\s', '\\S', '[^a]', '[a-b]', '(?:ab|a)', '(?:a|b\\b)'),
    fc.constantFrom('', '', '*', '+', '?', '*?', '+?', '{2}', '{1,2}?'),
  )
  .map((parts) => parts.join(''));

function regex(depth: number, groups: boolean): fc.Arbitrary<string> {
  const atoms = [repeated, repeated, repeated, fc.constantFrom('^', '$', '\\b', '\\B')];
  if (depth > 0) {
    atoms.push(
      fc.tuple(fc.constantFrom('=', '!'), regex(depth - 1, false)).map(([sign, body]) => `(?${sign}${body})`),
    );
    if (groups) atoms.push(regex(depth - 1, true).map((body) => `(${body})`));
  }
  const sequence = fc
    .array(fc.oneof(...atoms), { minLength: 1, maxLength: 4 })
    .map((parts) => parts.join(''));
  return fc.array(sequence, { minLength: 1, maxLength: 2 }).map((options) => options.join('|'));
}

it('fires and replays where a backtracking engine does', () => {
  const pieces = fc.array(fc.string({ unit: fc.constantFrom(...'ab \n'), minLength: 1, maxLength: 3 }), {
    minLength: 4,
  });
  const property = fc.property(regex(2, true), pieces, (value, tokens) => {
    const watch = new TriggerWatch([{ kind: 'pattern', value }]);
    let written = '';
    for (const piece of tokens) {
      written += piece;
      const whole = /^\^.*\$$/.test(value) ? new RegExp(`^(?:${value})$`, 'd').exec(written) : null;
      const match = whole ?? new RegExp(value, 'd').exec(written);
      const sighting = watch.token(token(piece));
      if (!match) {
        expect(sighting).toBe('waiting');
        continue;
      }
      const start = match.indices!.slice(1).find((span) => span && span[1] > span[0])?.[0] ?? match.index;
      expect((sighting as { replay: { piece: string }[] }).replay.map((part) => part.piece).join('')).toBe(
        written.slice(start),
      );
      return;
    }
  });
  fc.assert(property, { seed: 2, numRuns: 3000 });
});

it('meets any text as a grammar or a pattern with a state or a problem', () => {
  const noise = fc.string({
    unit: fc.constantFrom(...'ab"[]()|*+?{},1<>!.\\^$-#\n ', 'root'),
    maxLength: 12,
  });
  const property = fc.property(noise, (value) => {
    for (const tracker of [eager(`root ::= ${value}`), lazy('root ::= .*', { kind: 'pattern', value })]) {
      expect(tracker.position.state === 'unknown').toBe(tracker.problem !== null);
    }
  });
  fc.assert(property, { seed: 2, numRuns: 3000 });
});
