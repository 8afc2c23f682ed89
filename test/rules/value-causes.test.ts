import { expect, test } from 'vitest';
import { faultsOf, requestRecord } from '../support/turns';
import { grammarOf, turnOf } from './grammar-turns';

const OPENING = ['<tool_call>', '\n', '{"name": "read", "arguments": {"path": "'];
const CLOSING = ['"}}', '\n', '</tool_call>'];
const asked = requestRecord({ messages: [{ role: 'user', content: 'Open src/helper.ts' }] });
const headlines = (steps, ...records) =>
  faultsOf(turnOf([...OPENING, ...steps, ...CLOSING], asked, ...records)).filter(
    ({ under }) => under === null,
  );

test('a suffix that the grammar forced is one headline, at its token', () => {
  const grammar = grammarOf('root ::= [^Q]* "Q2:" [^Q]*');
  expect(headlines(['Q2', [':', { '"}}': 0.9, ':': 0.1 }]], grammar)).toMatchObject([
    { rule: 'anomalous-suffix', cause: 'grammar', token: 4, emitted: 'Q2:', meant: 'Q2' },
  ]);
  expect(headlines(['Q2', ':'])).toEqual([]);
});

test.each([
  [{ hepler: 0.9, helper: 0.1 }, 'model'],
  [{ helper: 0.7, hepler: 0.3 }, 'sampler'],
])('an altered copy with the odds %j comes from the %s', (odds, cause) => {
  expect(headlines(['src/', ['hepler', odds], '.ts'])).toMatchObject([
    { rule: 'altered-copy', cause, token: 4 },
  ]);
});
