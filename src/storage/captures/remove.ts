/** Removes turns. Folders go only once they are empty, so a file of the user's is never taken along. */
import { existsSync, renameSync, rmSync } from 'node:fs';
import { lstat, rm, rmdir } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { keepsClaims } from '../shared/claims';
import { sweepParts } from '../shared/sweep';
import { entriesOf, unlessMissing } from './listing';
import { removeStaleLock, withLock } from './lock';
import { deletedPath, isLeftover, LEFTOVER_MS, markerPath, packedPath, plainPath, isSamePath } from './names';

/** One rename both deletes the turn and records that Tokenscope did, so no crash can come between the two. */
function markDeleted(file: string): void {
  const [plain, packed] = [plainPath(file), packedPath(file)];
  const last = existsSync(plain) ? plain : packed;
  if (last === plain) rmSync(packed, { force: true });
  try {
    renameSync(last, deletedPath(file));
  } catch {
    // It is gone already, or the disk is too full for a new name. Its parts are then the user's to remove.
  }
}

/** `mayGo` is asked while nobody can add to the turn or keep it. `removeRemains` must follow. */
export function removeTurn(file: string, mayGo: () => boolean = () => true): Promise<boolean> {
  return withLock(file, () => {
    if (!mayGo()) return false;
    if (keepsClaims(dirname(file))) markDeleted(file);
    for (const path of [packedPath(file), plainPath(file), markerPath(file)]) rmSync(path, { force: true });
    return true;
  });
}

/** Removes what is left of a capture's removed turns: text that no other turn shares, and half-written copies. */
export async function removeRemains(folder: string): Promise<void> {
  const names = new Set((await entriesOf(folder)).map(({ name }) => name));
  for (const name of names) {
    if (!name.endsWith('.part') || !isLeftover(name)) continue;
    const turn = name.replace(/\.[\da-f]+\.part$/, '');
    if (!names.has(turn) && !names.has(packedPath(turn))) await rm(join(folder, name), { force: true });
  }
  await sweepParts(folder);
}

/** The change time, since a part is given its turn's modification time. */
export async function removeLeftovers(folder: string, olderThanMs = LEFTOVER_MS): Promise<void> {
  for (const { name } of (await entriesOf(folder)).filter((entry) => isLeftover(entry.name))) {
    const stats = await lstat(join(folder, name)).catch(unlessMissing);
    if (stats === undefined || Date.now() - stats.ctimeMs < olderThanMs) continue;
    if (name.endsWith('.lock')) removeStaleLock(join(folder, name));
    else if (stats.isFile()) await rm(join(folder, name), { force: true });
  }
}

export async function removeIfEmpty(folder: string): Promise<void> {
  await rmdir(folder).catch(() => undefined);
}

const KEPT_MS = 30 * 24 * 60 * 60 * 1000;

/** Prunes the copies that experiments make of turns that they cannot add to. Each has a folder of its own. */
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
