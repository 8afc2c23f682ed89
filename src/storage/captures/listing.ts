/** Lists recorded turns and capture folders. A symbolic link is neither. */
import type { Dirent } from 'node:fs';
import { lstat, readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { asObject } from '../../base/json';
import { isCaptureName, isRecordedTurn, markerPath, plainPath } from './names';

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

export async function captureFolders(root: string): Promise<string[]> {
  const folders = (await entriesOf(root)).filter((entry) => entry.isDirectory() && isCaptureName(entry.name));
  return folders.map(({ name }) => join(root, name)).sort();
}

/** The oldest first. */
export async function storedTurns(folder: string): Promise<StoredTurn[]> {
  const files = new Set((await entriesOf(folder)).map(({ name }) => join(folder, name)));
  const turns = new Map<string, StoredTurn>();
  for (const file of [...files].filter(isRecordedTurn).sort()) {
    const stats = await lstat(file).catch(unlessMissing);
    if (!stats?.isFile()) continue;
    const kept = files.has(markerPath(file));
    const turn = turns.get(plainPath(file)) ?? { file, bytes: 0, modified: stats.mtimeMs, kept };
    turn.bytes += stats.size;
    turns.set(plainPath(file), turn);
  }
  return [...turns.values()];
}
