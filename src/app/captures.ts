/** Looks after recorded turns: finds, keeps, tidies and removes them. It loads no analysis, so the editor's thread may use it. */
import { existsSync, statSync } from 'node:fs';
import { utimes } from 'node:fs/promises';
import { Failure } from '../base/failure';
import { RECORDER_GONE_MS } from '../base/limits';
import { inspect, isBeingRecorded } from '../storage/captures/inspect';
import { isKept, setKept } from '../storage/captures/kept';
import { entriesOf, type StoredTurn, storedTurns } from '../storage/captures/listing';
import { currentPath, isRecordedTurn, markerPath } from '../storage/captures/names';
import { removeIfEmpty, removeLeftovers, removeTurn } from '../storage/captures/remove';
import { turnId } from '../storage/reading/turn-id';
import { removeUnused } from '../storage/shared/sweep';
import { type UnusedParts, usageOf } from '../storage/shared/usage';

export { describeUnused, sizeText } from '../storage/captures/budget';
export { isBeingRecorded } from '../storage/captures/inspect';
export { isKept, setKept } from '../storage/captures/kept';
export { entriesOf, type StoredTurn, storedTurns } from '../storage/captures/listing';
export {
  currentPath,
  isRecordedTurn,
  isSamePath,
  isSameTurn,
  isTurnFile,
  plainPath,
} from '../storage/captures/names';
export { pruneCopies, removeRemains } from '../storage/captures/remove';
export { tidyCapture, tidyRoot } from '../storage/captures/tidy';
export { turnId } from '../storage/reading/turn-id';
export { readWholeTrace } from '../storage/reading/whole-trace';

/** The file of a recorded turn, or those of a capture. */
export async function recordedTurnsAt(path: string): Promise<string[]> {
  const current = currentPath(path);
  if (!existsSync(current)) throw new Failure('bad-input', `${path} does not exist.`);
  const files = statSync(current).isDirectory()
    ? (await storedTurns(current)).map(({ file }) => file)
    : [current].filter(isRecordedTurn);
  if (files.length === 0)
    throw new Failure('bad-input', `${path} has no turn that the proxy recorded, so no budget touches it.`);
  return files;
}

/** Their IDs; `undefined` for a folder with no recorded turn, where nothing can be kept. */
export async function keptTurns(folder: string): Promise<string[] | undefined> {
  const names = new Set((await entriesOf(folder)).map(({ name }) => name));
  const recorded = [...names].filter(isRecordedTurn);
  if (recorded.length === 0) return undefined;
  return recorded.filter((name) => names.has(markerPath(name))).map((name) => turnId(name));
}

/** Ages the open turns that nothing has touched since their recorder died, so that every reader takes them as cut. */
export async function abandonTurns(folder: string, diedAt: number): Promise<void> {
  const longAgo = new Date(diedAt - RECORDER_GONE_MS);
  for (const turn of await storedTurns(folder))
    if (turn.modified <= diedAt && (await isBeingRecorded(turn))) await utimes(turn.file, longAgo, longAgo);
}

/** False for a turn that stays kept, because it holds an experiment. */
export async function unkeep(file: string): Promise<boolean> {
  if ((await inspect(currentPath(file))).hasExperiment) return false;
  await setKept(file, false);
  return true;
}

/** Spares a turn that has been kept since it was listed. Gives the files that it removed; `removeRemains` must follow. */
export async function removeTurns(turns: readonly StoredTurn[]): Promise<string[]> {
  const removed: string[] = [];
  for (const { file, kept } of turns)
    if (await removeTurn(file, () => kept || !isKept(file))) removed.push(file);
  return removed;
}

/** For a capture that has no turn left. A folder that holds anything else stays. */
export async function removeEmptyCapture(folder: string): Promise<void> {
  await removeLeftovers(folder, 0);
  await removeIfEmpty(folder);
}

/** The shared text that no turn uses, for each capture that has any. */
export async function unusedTextIn(folders: readonly string[]): Promise<UnusedParts[]> {
  const found: UnusedParts[] = [];
  for (const folder of folders) found.push((await usageOf(folder)).unused);
  return found.filter(({ parts }) => parts.length > 0);
}

export function bytesOf(unused: readonly UnusedParts[]): number {
  return unused.reduce((sum, { bytes }) => sum + bytes, 0);
}

/** Gives the bytes that it freed. */
export async function removeUnusedText(unused: readonly UnusedParts[]): Promise<number> {
  let removed = 0;
  for (const parts of unused) removed += await removeUnused(parts);
  return removed;
}
