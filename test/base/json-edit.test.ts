import fc from 'fast-check';
import { expect, it } from 'vitest';
import { CUT, editJson, setMembers } from '../../src/base/json-edit';

const objects = fc.dictionary(fc.constantFrom('a', 'b', 'c', 'a"', 'constructor'), fc.jsonValue());
const indents = fc.constantFrom(0, 2);

it('cuts any members as deleting them would', () => {
  fc.assert(
    fc.property(objects, fc.subarray(['a', 'b', 'c', 'a"']), indents, (object, keys, indent) => {
      const edited = editJson(
        JSON.stringify(object, null, indent),
        Object.fromEntries(keys.map((k) => [k, CUT])),
      );
      const kept = Object.fromEntries(Object.entries(object).filter(([key]) => !keys.includes(key)));
      expect(indent === 0 ? edited : JSON.stringify(JSON.parse(edited))).toBe(JSON.stringify(kept));
    }),
  );
});

it('sets any members as assigning them would', () => {
  fc.assert(
    fc.property(objects, objects, indents, (object, members, indent) => {
      const edited = setMembers(JSON.stringify(object, null, indent), object, members);
      expect(JSON.stringify(JSON.parse(edited))).toBe(JSON.stringify({ ...object, ...members }));
    }),
  );
});

it('edits only the named place, and keeps every other spelling', () => {
  const text = '{"2":1.0, "c":[{"x":1,"d":{"x":1e3}},{"s":"\\"x\\":1","x":[]}],"x":12345678901234567890}';
  expect(editJson(text, { c: { x: CUT } })).toBe(
    '{"2":1.0, "c":[{"d":{"x":1e3}},{"s":"\\"x\\":1"}],"x":12345678901234567890}',
  );
});

it.each(['[DONE]', '', '{"x":1', '{"x":"1}', '{"x":1}}', '<html>'])('leaves %j as it is', (text) => {
  expect(editJson(text, { x: CUT })).toBe(text);
});
