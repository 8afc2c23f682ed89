import { randomUUID } from 'node:crypto';
import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { SavedPreviews } from '../../../src/extension/report/saved-previews';
import { zipReport } from '../../../src/report/report';
import { NO_EDITS } from '../../../src/view/report-preview';
import { scratchDir } from '../../support/files';

const DAY_MS = 24 * 60 * 60 * 1000;

async function savedPreview() {
  const [root, path, id] = [join(scratchDir(), 'previews'), join(scratchDir(), 'report.zip'), randomUUID()];
  const report = { files: [{ name: 'report.md', text: 'Größe' }], issueText: 'Größe' };
  const built = { report, zip: Buffer.from(zipReport(report)), frozenTurn: Buffer.from('turn') };
  const open = { target: { file: '/gone', turn: 0 }, path, copies: [], edits: NO_EDITS, built };
  writeFileSync(path, built.zip);
  const saved = new SavedPreviews(root);
  await saved.save(id, open);
  return { saved, root, id, open };
}

test('a preview comes back as it was last saved', async () => {
  const { saved, id, open } = await savedPreview();
  const edited = { ...open, edits: { ...NO_EDITS, full: true, texts: ['Bluebird'] } };
  await saved.save(id, edited);
  expect(await saved.load(id)).toEqual(edited);
});

test('it is refused once its zip has changed, or it has been closed', async () => {
  const { saved, id, open } = await savedPreview();
  writeFileSync(open.path, 'another');
  await expect(saved.load(id)).rejects.toThrow('moved or changed');
  await saved.discard(id);
  await expect(saved.load(id)).rejects.toThrow('no longer stored');
});

test('a panel with no ID discards nothing, and a month unused does', async () => {
  const { saved, root, id } = await savedPreview();
  await expect(saved.discard('')).rejects.toThrow('not stored');
  await saved.prune(Date.now() + 29 * DAY_MS);
  expect(readdirSync(root)).toEqual([id]);
  await saved.prune(Date.now() + 31 * DAY_MS);
  expect(readdirSync(root)).toEqual([]);
});
