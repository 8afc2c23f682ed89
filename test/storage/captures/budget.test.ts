import {
  existsSync,
  mkdirSync,
  readdirSync,
  renameSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { pruneCopies } from '../../../src/storage/captures/remove';
import { isKept, setKept } from '../../../src/storage/captures/kept';
import { tidyRoot } from '../../../src/storage/captures/tidy';
import { recordLine } from '../../../src/trace/records';
import { scratchDir } from '../../support/files';
import { captureIn, experiment, TRACE, turnIn, UNENDED } from './turns';

const SIZE = Buffer.byteLength(TRACE);
const within = (budgetBytes: number) => ({ olderThanMs: Infinity, budgetBytes });

it('removes the oldest turns of all captures, and no more than it must', async () => {
  const root = scratchDir();
  const [old, recent] = [captureIn(root, 1), captureIn(root, 2)];
  const files = [turnIn(old, 1), turnIn(old, 2), turnIn(recent, 3), turnIn(recent, 4), turnIn(recent, 5)];
  expect(await tidyRoot(root, within(2 * SIZE))).toMatchObject({
    removed: files.slice(0, 3),
    bytes: 2 * SIZE,
    overBudget: null,
  });
  expect([old, ...files].filter(existsSync)).toEqual(files.slice(3));
});

it('compresses before it counts', async () => {
  const root = scratchDir();
  for (const second of [1, 2, 3]) turnIn(captureIn(root), second);
  expect((await tidyRoot(root, { olderThanMs: 0, budgetBytes: SIZE })).removed).toEqual([]);
});

it('spares kept, proven, live, busy and newest turns, and says when the kept exceed it', async () => {
  const root = scratchDir();
  const folder = captureIn(root);
  const [kept, proven] = [turnIn(folder, 1), turnIn(folder, 2, TRACE + recordLine(experiment('why')))];
  const [live, busy, plain, newest] = [
    turnIn(folder, 3, UNENDED),
    turnIn(folder, 4),
    turnIn(folder, 5),
    turnIn(folder, 6),
  ];
  await setKept(kept, true);
  const result = await tidyRoot(root, { ...within(SIZE), busy: (file) => file === busy });
  expect(result.removed).toEqual([plain]);
  expect([kept, proven, live, busy, newest].every(existsSync)).toBe(true);
  expect(isKept(proven)).toBe(true);
  expect(result.overBudget).toContain('Kept turns alone');
  await expect(setKept(plain, true)).rejects.toThrow('removed');
});

it('removes only its own traces, follows no link, and goes on past a damaged file', async () => {
  const [root, outside] = [scratchDir(), scratchDir()];
  const folder = captureIn(root);
  const linked = turnIn(folder, 1);
  renameSync(linked, join(outside, 'target'));
  symlinkSync(join(outside, 'target'), linked);
  symlinkSync(outside, join(root, '2025-01-03T12-00-00-000Z_link'));
  mkdirSync(join(root, 'mine'));
  writeFileSync(join(folder, 'mine.tokens.jsonl'), TRACE);
  const damaged = `${turnIn(folder, 3, 'no gzip')}.gz`;
  renameSync(damaged.slice(0, -3), damaged);
  const spared = [
    linked,
    damaged,
    turnIn(outside, 2),
    turnIn(join(root, 'mine'), 2),
    turnIn(folder, 2, 'no trace'),
  ];
  const ours = turnIn(folder, 4);
  turnIn(folder, 5);
  const result = await tidyRoot(root, within(1));
  expect(result).toMatchObject({ removed: [ours], problems: [expect.stringContaining(damaged)] });
  expect([...spared, join(folder, 'mine.tokens.jsonl')].filter((file) => !existsSync(file))).toEqual([]);
});

it('removes no more when two windows do it at once', async () => {
  const root = scratchDir();
  const files = Array.from({ length: 20 }, (_, second) => turnIn(captureIn(root), second));
  await Promise.all([1, 2].map(() => tidyRoot(root, within(5 * SIZE))));
  expect(files.filter(existsSync)).toEqual(files.slice(-5));
});

it('prunes copies that have not changed for a month and are not open', async () => {
  const root = scratchDir();
  for (const name of ['old', 'open', 'changed']) {
    mkdirSync(join(root, name));
    writeFileSync(join(root, name, 'copy'), TRACE);
    if (name !== 'changed') utimesSync(join(root, name, 'copy'), 1, 1);
    utimesSync(join(root, name), 1, 1);
  }
  await pruneCopies(root, [join(root, 'open', 'copy')]);
  expect(readdirSync(root).sort()).toEqual(['changed', 'open']);
});
