import { expect, it } from 'vitest';
import { contrast, layOutEvidence } from '../../src/view/headline';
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

it('cuts two long texts down to where they differ', () => {
  const [wrote, meant] = contrast('0123456789😀abcdef', '0123456789😁abcdef', 3);
  expect(wrote).toEqual({ before: '…789', differs: '😀', after: 'abc…' });
  expect(meant.differs).toBe('😁');
});

it('sets quotes that are to be compared one above the other', () => {
  const parting = 'It differs after `x`: it had `The time is 10:00:01`, and now has `The time is 10:00:02`.';
  const items = layOutEvidence(['File: `a`', 'Call: `b`', parting, 'Plain `c`.']);
  expect(items.map(({ pair }) => pair?.map(({ label }) => label))).toEqual([
    ['File', 'Call'],
    ['it had', 'and now has'],
    undefined,
  ]);
});
