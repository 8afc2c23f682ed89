/** Prunes the copies that experiments make of turns that they cannot add to. Each has a folder of its own. */
import { lstat, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { entriesOf } from './listing';
import { isSamePath } from './names';

const KEPT_MS = 30 * 24 * 60 * 60 * 1000;

export async function pruneCopies(root: string, inUse: readonly string[]): Promise<void> {
  for (const entry of (await entriesOf(root)).filter((entry) => entry.isDirectory())) {
    const folder = join(root, entry.name);
    const files = (await entriesOf(folder)).map(({ name }) => join(folder, name));
    const times = await Promise.all([folder, ...files].map(async (path) => (await lstat(path)).mtimeMs));
    const isInUse = files.some((file) => inUse.some((used) => isSamePath(used, file)));
    if (Date.now() - Math.max(...times) > KEPT_MS && !isInUse)
      await rm(folder, { recursive: true, force: true });
  }
}
