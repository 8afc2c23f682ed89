import { existsSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { Pastes } from '../../../src/extension/opening/pastes';
import { Transcript } from '../../../src/storage/reading/transcript';
import { scratchDir } from '../../support/files';

const daysAgo = (days: number) => new Date(Date.now() - days * 24 * 60 * 60 * 1000);

test('a paste is private, named by origin and time, and kept once', async () => {
  const pastes = new Pastes(scratchDir());
  const path = await pastes.save('one', 'Clipboard', new Date(2025, 2, 4, 9, 5));
  expect(basename(path)).toBe('Clipboard, Mar 4 09.05.txt');
  expect([path, dirname(path)].map((each) => statSync(each).mode & 0o777)).toEqual([0o600, 0o700]);
  expect(await pastes.save('one', 'Elsewhere')).toBe(path);
  expect(await pastes.save('two', 'Clipboard', new Date(2025, 2, 4, 9, 5))).not.toBe(path);
});

test.each(['../../up', 'a:b*c?\n', '𠀀'.repeat(300), ''])(
  'any origin gives a file of the store',
  async (origin) => {
    const pastes = new Pastes(scratchDir());
    const path = await pastes.save('text', origin);
    expect(pastes.has(path)).toBe(true);
    expect(readFileSync(path, 'utf8')).toBe('text');
  },
);

test('a paste that stops in mid-turn is not waited for', async () => {
  const path = await new Pastes(scratchDir()).save('<tool_call>\n{"name": "ls", "argu', 'Clipboard');
  expect(Transcript.open(path).turn(0).text).toContain('"argu');
});

test('only pastes that are old and not in use are pruned', async () => {
  const pastes = new Pastes(scratchDir());
  const old = await pastes.save('old', 'x', daysAgo(31));
  const young = await pastes.save('young', 'x', daysAgo(29));
  const inTab = await pastes.save('in a tab', 'x', daysAgo(31));
  const reopened = await pastes.save('reopened', 'x', daysAgo(31));
  await pastes.touch(reopened);
  await pastes.prune([inTab]);
  expect([old, young, inTab, reopened].filter((path) => existsSync(path))).toEqual([young, inTab, reopened]);
});

test('a file outside the store is never discarded', async () => {
  const file = join(scratchDir(), 'mine.txt');
  writeFileSync(file, 'mine');
  await new Pastes(join(scratchDir(), 'pastes')).discard(file);
  expect(existsSync(file)).toBe(true);
});
