import fc from 'fast-check';
import { expect, it, vi } from 'vitest';
import { streamChecker, streamEditor } from '../../src/proxy/recording/shapes';
import { parseJson } from '../../src/base/json';
import { CUT, editJson, type Edits } from '../../src/base/json-edit';
import { recording } from './harness';

const keys = fc.constantFrom('a', 'b', 'c', 'a"', '1', '$1.*', '[1]', '\0', 'é');
const leaves = fc.oneof(
  fc.string({ unit: fc.constantFrom('x', '"', '\\', ':', '\n', '\0', '1', '$', '\xff', '}') }),
  fc.double({ noNaN: true, noDefaultInfinity: true }),
  fc.nat(300),
  fc.array(fc.nat(255), { maxLength: 4 }),
  fc.constantFrom(null, true),
);
const { tree: trees, edits: editSets } = fc.letrec<{ tree: unknown; edits: Edits }>((tie) => {
  const within = fc.oneof({ maxDepth: 3 }, leaves, tie('tree'), fc.array(tie('tree'), { maxLength: 2 }));
  const edit = fc.oneof({ maxDepth: 3 }, fc.constantFrom(CUT, CUT, '0', '[]', '"$1"'), tie('edits'));
  return {
    tree: fc.dictionary(keys, within, { maxKeys: 4 }),
    edits: fc.dictionary(keys, edit, { maxKeys: 5 }),
  };
});
/** Most of these break the text, and the rest change a value or a key. */
const typos = fc.tuple(
  fc.nat(),
  fc.nat(2),
  fc.constantFrom(...'"\\,:{}[]-+.e07x \t\n\0\xff', '', '\\u12', '\\u00e9', '\\"', '1,2', '"a":1,'),
);

function taught<T>(read: (text: string) => T, sample: string): (text: string) => T {
  for (let count = 0; count < 10; count++) read(sample);
  return read;
}

it('checks and edits as the plain way does, whatever it has learnt', () => {
  const indents = fc.constantFrom(0, 0, 1);
  const changes = fc.array(typos, { minLength: 60, maxLength: 60 });
  fc.assert(
    fc.property(trees, indents, editSets, changes, (tree, indent, edits, changes) => {
      const sample = JSON.stringify(tree, null, indent);
      const [isJson, edit] = [taught(streamChecker(), sample), taught(streamEditor(edits), sample)];
      const changed = changes.map(([place, dropped, added]) => {
        const at = place % (sample.length + 1);
        return sample.slice(0, at) + added + sample.slice(at + dropped);
      });
      const texts = [sample, ...changed];
      expect(texts.map(isJson)).toEqual(texts.map((text) => parseJson(text) !== undefined));
      expect(texts.map(edit)).toEqual(texts.map((text) => editJson(text, edits)));
    }),
    { numRuns: 300 },
  );
});

it("edits a real server's events as the plain way does, and parses few of them", () => {
  const events = recording('b9222', 'chat-stream.sse')
    .toString('latin1')
    .match(/(?<=^data:).*/gm)!;
  const stream = Array.from({ length: 50 }, () => events).flat();
  const edits = { choices: { logprobs: CUT }, timings: CUT };
  expect(stream.map(streamEditor(edits))).toEqual(stream.map((text) => editJson(text, edits)));

  const parse = vi.spyOn(JSON, 'parse');
  const valid = stream.filter(streamChecker()).length;
  const parsed = parse.mock.calls.length;
  parse.mockRestore();
  expect(valid).toBe(stream.length - 50);
  expect(parsed).toBeLessThan(stream.length / 2);
});

it.each([
  ['many values', `[${'"",'.repeat(1300)}0]`],
  ['deep nesting', '['.repeat(2000) + ']'.repeat(2000)],
  ['many escapes', `["${'\\n'.repeat(200_000)}"]`],
])('reads a text with %s', (_, text) => {
  expect(taught(streamChecker(), text)(text)).toBe(true);
  expect(taught(streamEditor({ a: CUT }), text)(text)).toBe(text);
});
