/** A kept turn has an empty file beside it, under a name that compression does not change. */
import { closeSync, existsSync, lstatSync, openSync, rmSync } from 'node:fs';
import { Failure } from '../../base/failure';
import { withLock } from './lock';
import { currentPath, isRecordedTurn, markerPath } from './names';

export function isKept(file: string): boolean {
  return lstatSync(markerPath(file), { throwIfNoEntry: false }) !== undefined;
}

/** For the holder of the turn's lock. A file that no budget would remove needs no marker. */
export function markKept(file: string): void {
  if (isRecordedTurn(file) && !isKept(file)) closeSync(openSync(markerPath(file), 'wx', 0o600));
}

export function setKept(file: string, kept: boolean): Promise<void> {
  return withLock(file, () => {
    if (!kept) rmSync(markerPath(file), { force: true });
    else if (existsSync(currentPath(file))) markKept(file);
    else throw new Failure('not-possible', `${file} cannot be kept, because it has been removed.`);
  });
}
