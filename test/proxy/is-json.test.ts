import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseJson } from '../../src/base/json';
import { isJson } from '../../src/exchange/recording/is-json';
import { fixture } from '../support/files';

const events = readFileSync(fixture('recordings', 'b9222', 'chat-stream.sse'), 'latin1').match(
  /(?<=^data: ).*/gm,
);
const typed = fc.constantFrom(
  ...'"\\,:{}[]-+.e07x \t\n\0\xff',
  '',
  '\\u12',
  '\\u00e9',
  '\\"',
  '1,2',
  '"a":1,',
);

test('agrees with the parser on real events with a typo', () => {
  fc.assert(
    fc.property(fc.constantFrom(...events), fc.nat(), fc.nat(2), typed, (event, place, dropped, added) => {
      const at = place % (event.length + 1);
      const text = event.slice(0, at) + added + event.slice(at + dropped);
      expect(isJson(text)).toBe(parseJson(text) !== undefined);
    }),
    { numRuns: 10_000 },
  );
});

test.each([
  ['many values', `{"a":[${'{},'.repeat(5000)}0]}`],
  ['deep nesting', '{"a":'.repeat(2000) + '1' + '}'.repeat(2000)],
  ['many escapes', `{"a":"${'\\n'.repeat(200_000)}"}`],
])('reads a text with %s', (_, text) => {
  expect([isJson(text), isJson(`${text}}`)]).toEqual([true, false]);
});
