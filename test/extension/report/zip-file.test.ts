import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createZip } from '../../../src/extension/report/zip-file';
import { scratchDir } from '../../support/files';

test('reports of the same second each get a file of their own', async () => {
  const [folder, now] = [join(scratchDir(), 'new'), new Date()];
  const paths = await Promise.all([1, 2, 3].map((byte) => createZip(folder, Uint8Array.of(byte), now)));
  expect(paths.map((path) => [...readFileSync(path)])).toEqual([[1], [2], [3]]);
});

test('a folder that cannot be made is named', async () => {
  const file = join(scratchDir(), 'file');
  writeFileSync(file, '');
  await expect(createZip(file, Uint8Array.of(1))).rejects.toThrow(`Cannot write the report to ${file}`);
});
