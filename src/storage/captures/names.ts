/** The names of what Tokenscope keeps on disk. Nothing of another name is ever compressed or removed. */
import { existsSync, lstatSync } from 'node:fs';
import { basename, join, relative } from 'node:path';

const STAMP = String.raw`\d{4}-\d\d-\d\dT\d\d-\d\d-\d\d-\d{3}Z`;
const TURN = String.raw`${STAMP}\.tokens\.jsonl`;
const TURN_NAME = new RegExp(String.raw`^${TURN}(\.gz)?$`);
export const SHARED_FOLDER = 'shared-parts';
const LEFTOVER_NAME = new RegExp(String.raw`^(${TURN}|${SHARED_FOLDER})\.(lock|lock\.lock|[\da-f]+\.part)$`);
const DELETED_NAME = new RegExp(String.raw`^${TURN}\.deleted$`);
const CAPTURE_NAME = new RegExp(`^${STAMP}_`);

/** Whether the recorder chose this name. */
export const isRecordedTurn = (file: string): boolean => TURN_NAME.test(basename(file));
export const isCaptureName = (folder: string): boolean => CAPTURE_NAME.test(basename(folder));
/** What a compression leaves behind if it is killed. */
export const isLeftover = (file: string): boolean => LEFTOVER_NAME.test(basename(file));
/** By then its writer is gone. */
export const LEFTOVER_MS = 60 * 60 * 1000;
/** A deleted turn has this name until its shared parts are removed. */
export const isDeleted = (file: string): boolean => DELETED_NAME.test(basename(file));
/** Whether a capture shows it as a turn. Systems and editors put `._`, `.#`, `~$` and the like before a name for files of their own. */
export const isTurnFile = (name: string): boolean => /^(?!\.|~\$).*\.tokens\.jsonl(\.gz)?$/s.test(name);

/** The same for a turn before and after compression. */
export const plainPath = (file: string): string => file.replace(/(?<=\.tokens\.jsonl)\.gz$/, '');
export const packedPath = (file: string): string => `${plainPath(file)}.gz`;
export const markerPath = (file: string): string => `${plainPath(file)}.keep`;
export const deletedPath = (file: string): string => `${plainPath(file)}.deleted`;
export const undeletedPath = (file: string): string => file.replace(/\.deleted$/, '');
/** The folder of the text that a capture's compacted turns share. */
export const sharedPath = (capture: string): string => join(capture, SHARED_FOLDER);

/** By the platform's rules: on Windows the editor spells a drive `c:` where a setting has `C:`. */
export const isSamePath = (a: string, b: string): boolean => relative(a, b) === '';
export const isSameTurn = (a: string, b: string): boolean => isSamePath(plainPath(a), plainPath(b));

/** Where a turn is now, which may have been compressed since `file` was named. */
export function currentPath(file: string): string {
  return !existsSync(file) && existsSync(packedPath(file)) ? packedPath(file) : file;
}

/** In the order of a compression, so that one under way is never taken for a removal. */
export function isGone(file: string): boolean {
  return [plainPath(file), packedPath(file)].every(
    (path) => lstatSync(path, { throwIfNoEntry: false }) === undefined,
  );
}

/** Tries again if the turn was compressed under `read`. */
export function readCurrent<T>(file: string, read: (path: string) => T): T {
  const path = currentPath(file);
  try {
    return read(path);
  } catch (error) {
    if (currentPath(file) === path) throw error;
    return read(currentPath(file));
  }
}
