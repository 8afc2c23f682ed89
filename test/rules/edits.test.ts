import { expect, test } from 'vitest';
import { faultsOf, parsedCallTurn, requestRecord } from '../support/turns';
import { turnOf } from './grammar-turns';
import { history } from './histories';

const path = '/srv/net.py';
const LINES = [
  'def fetch(url):',
  '    for attempt in range(max_retry_count):',
  '        reply = session.get(url)',
  '',
  '    return reply.json("body")',
];
const FILE = LINES.join('\n');
const OLD = LINES.slice(1).join('\n');
const SLIPPED = OLD.replace('count', 'cnt');
const read = (text = FILE) => ['read', { path }, text];
const numbered = (prefix, from = 0, to = undefined) =>
  LINES.map((line, at) => prefix(String(at + 1)) + line)
    .slice(from, to)
    .join('\n');
const edit = (old, ...steps) =>
  faultsOf(parsedCallTurn('edit', { path, old_string: old, new_string: 'pass' }, history('Go', ...steps)));

test.each([
  FILE.replaceAll('\n', '\r\n'),
  JSON.stringify({ output: FILE }),
  `Here is the file:\n${numbered((n) => `${n.padStart(6)}\t`)}`,
  numbered((n) => `${n.padStart(6)}→`),
  `<file>\n${numbered((n) => `${n.padStart(5, '0')}| `)}\n</file>`,
  numbered((n) => `${n}: `),
  numbered((n) => `${n.padStart(6)} `),
])('an edit is held against the view %j', (view) => {
  expect(edit(OLD, read(view))).toEqual([]);
  expect(edit(SLIPPED, read(view))).toMatchObject([{ rule: 'altered-copy', meant: OLD, cause: 'unknown' }]);
  const escaped = JSON.stringify(OLD).slice(1, -1);
  expect(edit(escaped, read(view))).toMatchObject([{ rule: 'double-encoded', meant: OLD }]);
});

test('the finding shows the difference', () => {
  const [{ message, evidence }] = edit(SLIPPED, read());
  expect(message).toBe('`old_string` has `max_retry_cnt` where the file has `max_retry_count`');
  expect(evidence.slice(1)).toEqual([
    expect.stringMatching(/^File: .*range\(max_retry_count\):`$/),
    expect.stringMatching(/^Call: .*range\(max_retry_cnt\):`$/),
  ]);
});

test.each([
  ['str_replace_editor', { command: 'str_replace', path, old_str: SLIPPED, new_str: '' }],
  ['change', { file: 'net.py', edits: [{ search: SLIPPED, replace: 'pass' }] }],
  ['patch_file', { path, a: SLIPPED, b: `${SLIPPED} # later` }],
  ['replace_in_file', { path, diff: `<<<<<<< SEARCH\n${SLIPPED}\n=======\npass\n>>>>>>> REPLACE` }],
])('%s is an edit', (name, args) => {
  const request = history('Go', ['bash', { command: `cat ${path}` }, FILE]);
  expect(faultsOf(parsedCallTurn(name, args, request))).toMatchObject([{ kind: 'edit-text' }]);
});

test('an earlier edit changes the file, unless it failed', () => {
  const earlier = (result) => ['edit', { path, old_string: 'count', new_string: 'cnt' }, result];
  expect(edit(SLIPPED, read(), earlier('Done'))).toEqual([]);
  expect(edit(SLIPPED.replace('session', 'sesion'), read(), earlier('Done'))).toMatchObject([
    { meant: SLIPPED },
  ]);
  expect(edit(SLIPPED, read(), earlier('Error: permission denied'))).toMatchObject([{ meant: OLD }]);
});

test.each([
  ['a command changed the file', SLIPPED, read(), ['bash', { command: `sed -i s/count/cnt/ ${path}` }, '']],
  ['another file was read', SLIPPED, ['read', { path: '/lib/net.py' }, FILE]],
  [
    'the text spans two pages',
    FILE,
    read(numbered((n) => `${n}\t`, 0, 1)),
    read(numbered((n) => `${n}\t`, 1)),
  ],
  ['the lines are numbered in an unknown way', OLD, read(numbered((n) => `[${n}]`))],
  ['the file holds the escapes', 'a\\nb\\nc', read('x = "a\\nb\\nc"\n')],
])('nothing is reported where %s', (_, old, ...steps) => {
  expect(edit(old, ...steps)).toEqual([]);
});

test.each([
  [{ count: 0.9, cnt: 0.1 }, 'sampler'],
  [{ cnt: 0.9, count: 0.1 }, 'model'],
  [{ limit: 0.9, cnt: 0.1 }, 'unknown'],
])('under DRY, a slip with the odds %j has the cause %s', (odds, cause) => {
  const opening = `{"name": "edit", "arguments": {"path": "${path}", "new": "", "old": "in range(max_retry_`;
  const request = requestRecord({ ...history('Go', read()), dry_multiplier: 0.8 });
  const turn = turnOf(['<tool_call>', '\n', opening, ['cnt', odds], '):"}}', '\n', '</tool_call>'], request);
  expect(faultsOf(turn).filter(({ kind }) => kind === 'edit-text')).toMatchObject([{ cause, token: 3 }]);
});
