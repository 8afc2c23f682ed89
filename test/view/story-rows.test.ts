import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { Transcript } from '../../src/storage/reading/transcript';
import { storyRows } from '../../src/view/story-rows';
import { scratchDir } from '../support/files';
import { calling, openRun, result, user } from '../support/runs';

const turn = (id, conversation, fields = {}) => ({
  ...{ id, conversation, index: 0, parent: null, spawnedBy: null, side: null, asked: null, answer: id },
  ...{
    isRetry: false,
    isCompacted: false,
    calls: [],
    refused: [],
    faults: [],
    milliseconds: null,
    cache: null,
  },
  outcome: 'answered' as const,
  ...fields,
});

it.each([
  [null, 'Running…'],
  [800, 'Held by the guard…'],
])('says of a live turn whose reply took %s ms: %s', (milliseconds, text) => {
  const turns = [turn('a', 'a', { answer: '', outcome: null, milliseconds })];
  const filter = { faultsOnly: false, group: null, showsSide: false };
  expect(storyRows({ turns, unread: 0, groups: [] }, filter)).toMatchObject([{ text }]);
});

it('keeps interleaved conversations whole, with a subagent under its turn', () => {
  const turns = [
    turn('a', 'a'),
    turn('b', 'b'),
    turn('s', 's', { spawnedBy: 'a' }),
    turn('a2', 'a', { isRetry: true }),
  ];
  const rows = storyRows(
    { turns, unread: 0, groups: [] },
    { faultsOnly: false, group: null, showsSide: false },
  );
  expect(rows.map(({ depth, tag, text }) => `${depth}:${tag}:${text}`)).toEqual([
    '0::a',
    '1:subagent:',
    '1::s',
    '0:retry:a2',
    '0::b',
  ]);
});

const ALL = { faultsOnly: false, group: null, showsSide: false };

it.each([
  ['\x1b[31mFAIL\x1b[0m src/a.ts\nmore', 'FAIL src/a.ts'],
  ['{\n  "name": "cart",\n  "size": 2\n}', '{ "name": "cart", "size": 2 }'],
  ['[\r\n  1,\r\n  2\r\n]', '[ 1, 2 ]'],
  ['10%\r50%\r100%\ndone', '100%'],
  ['[1/2] Building\n[2/2] Linking', '[1/2] Building'],
  ['Exit code 1\nError: cannot open C:\\temp\\new.', 'Error: cannot open C:\\temp\\new.'],
])('gives the result %j a readable line', (output, line) => {
  const reply = calling(['a', 'make']);
  const run = openRun([
    { messages: [user('Go')], reply },
    { messages: [user('Go'), reply, result('a', output)], reply: { content: 'Done' } },
  ]);
  expect(storyRows(run.story(), ALL).find(({ kind }) => kind === 'result').text).toBe(line);
});

it('lists a call that the user refused, and does not call its turn empty', () => {
  const delivered = { reasoning: '', content: '', calls: [], finishReason: 'stop' };
  const records = [
    { type: 'held' },
    { type: 'guard', outcome: 'mended', how: 'refuse', asked: true, delivered },
  ];
  const run = openRun([{ messages: [user('Go')], reply: calling(['a', '.git checkout -f']), records }]);
  expect(storyRows(run.story(), ALL).filter(({ kind }) => kind === 'step')).toMatchObject([
    { text: '.git checkout -f', name: 'bash', tag: 'refused', mark: 'shield' },
  ]);
});

it('names a saved conversation by its first question, and a recording by none', () => {
  const file = join(scratchDir(), 'history.json');
  writeFileSync(
    file,
    JSON.stringify([user('Fix the cart\nplease'), calling(['a', 'ls']), result('a', 'cart.py')]),
  );
  const history = Transcript.open(file, { follow: false });
  while (history.summariseNext());
  expect(history.savedQuestion()).toBe('Fix the cart');
  expect(openRun([{ messages: [user('Go')], reply: { content: 'Done' } }]).savedQuestion()).toBeNull();
});
