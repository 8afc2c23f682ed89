import { writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { expect, test } from 'vitest';
import { createCapture, describeCapture, listCaptures } from '../../src/app/capture-folders';
import { scratchDir } from '../support/files';

test('captures with turns are listed, the newest first', async () => {
  const root = join(scratchDir(), 'captures');
  expect(await listCaptures(root)).toEqual([]);

  const create = (day: string) => createCapture(root, 'http://127.0.0.1:8080', new Date(day));
  const [older, newer] = [await create('2026-01-02'), await create('2026-10-01')];
  await create('2026-11-01');
  for (const name of ['1.tokens.jsonl', '2.tokens.jsonl.gz', 'notes.txt'])
    writeFileSync(join(older, name), '');
  writeFileSync(join(newer, '1.tokens.jsonl'), '');
  writeFileSync(join(root, 'stray-file'), '');

  expect(await listCaptures(root)).toEqual([
    { path: newer, turnCount: 1 },
    { path: older, turnCount: 2 },
  ]);
  expect(describeCapture(newer).server).toBe('127.0.0.1:8080');
});

test('any address gives a portable name', async () => {
  expect(basename(await createCapture(scratchDir(), 'http://[::1]:8080/a/b'))).toMatch(/^[\w.-]+$/);
});

test('a folder that someone else named keeps its name', () => {
  expect(describeCapture(join('runs', '2026'))).toEqual({ title: '2026', server: null });
});
