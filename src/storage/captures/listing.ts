/** Lists recorded turns and capture folders. A symbolic link is neither. */
import type { Dirent } from 'node:fs';
import { lstat, open, readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { asObject } from '../../base/json';
import { isCaptureName, isRecordedTurn, markerPath, packedPath, plainPath } from './names';

export interface StoredTurn {
  /** The plain file, if a crash has left both. */
  file: string;
  bytes: number;
  modified: number;
  kept: boolean;
}

/** Another window may remove anything at any moment. */
export function unlessMissing(error: unknown): undefined {
  if (asObject(error)?.code !== 'ENOENT') throw error;
}

export async function entriesOf(folder: string): Promise<Dirent[]> {
  return (await readdir(folder, { withFileTypes: true }).catch(unlessMissing)) ?? [];
}

/** Makes a file's content, or a folder's names, outlast a power cut. Windows cannot, and need not. */
export async function syncPath(path: string): Promise<void> {
  const handle = await open(path, 'r').catch(() => null);
  await handle?.sync().catch(() => undefined);
  await handle?.close();
}

export async function captureFolders(root: string): Promise<string[]> {
  const folders = (await entriesOf(root)).filter((entry) => entry.isDirectory() && isCaptureName(entry.name));
  return folders.map(({ name }) => join(root, name)).sort();
}

/** The oldest first. */
export async function storedTurns(folder: string): Promise<StoredTurn[]> {
  // One listing can miss both names of a turn that is compressed while it runs.
  const names = new Set([...(await entriesOf(folder)), ...(await entriesOf(folder))].map(({ name }) => name));
  const turns: StoredTurn[] = [];
  for (const plain of new Set([...names].filter(isRecordedTurn).map(plainPath).sort())) {
    let turn: StoredTurn | undefined;
    for (const name of [plain, packedPath(plain)]) {
      if (!names.has(name) && (name === plain || turn !== undefined)) continue;
      const file = join(folder, name);
      const stats = await lstat(file).catch(unlessMissing);
      if (!stats?.isFile()) continue;
      turn ??= { file, bytes: 0, modified: stats.mtimeMs, kept: names.has(markerPath(plain)) };
      turn.bytes += stats.size;
    }
    if (turn !== undefined) turns.push(turn);
  }
  return turns;
}
