import { expect, it } from 'vitest';
import { storyRows } from '../../src/view/story-rows';

const turn = (id, conversation, fields = {}) => ({
  ...{ id, conversation, index: 0, parent: null, spawnedBy: null, side: null, asked: null, answer: id },
  ...{ isRetry: false, isCompacted: false, calls: [], faults: [], milliseconds: null, cache: null },
  outcome: 'answered' as const,
  ...fields,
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
