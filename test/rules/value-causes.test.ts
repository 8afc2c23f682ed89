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

test('the faulty token is the one that was passed over, though the text goes wrong after it', () => {
  expect(headlines(['src/', ['hel', { helper: 0.9, hel: 0.1 }], 'pr', '.ts'])).toMatchObject([
    { kind: 'spelling', cause: 'sampler', token: 4, meant: 'src/helper.ts' },
  ]);
});

test('a favourite that would have gone wrong too accuses nobody', () => {
  const [{ cause, message }] = headlines(['src/', ['hepler', { hleper: 0.7, hepler: 0.3 }], '.ts']);
  expect(cause).toBe('unknown');
  expect(message).not.toContain('sampler');
});

test('a name of its own is a broken copy where the model was sure of the original', () => {
  expect(headlines(['src/', ['util', { helper: 0.98, util: 0.01 }], '.ts'])).toMatchObject([
    { kind: 'strayed', cause: 'sampler', token: 4, meant: 'src/helper.ts' },
  ]);
  expect(headlines(['src/', ['util', { helper: 0.6, util: 0.4 }], '.ts'])).toEqual([]);
});
