/** Compacts a capture now, and saves one of its turns as a file that needs no other. */
import { existsSync, statSync } from 'node:fs';
import { resolve } from 'node:path';
import { gzipSync } from 'node:zlib';
import { Failure, failureWhile } from '../base/failure';
import { plural } from '../base/quote';
import { sizeText } from '../storage/captures/budget';
import { inspect } from '../storage/captures/inspect';
import { captureFolders } from '../storage/captures/listing';
import { isGone, readCurrent, sharedPath } from '../storage/captures/names';
import { tidyCapture } from '../storage/captures/tidy';
import { readWholeTrace } from '../storage/reading/whole-trace';
import { savePrivateFile } from '../storage/save-file';
import { partPath } from '../storage/shared/format';
import { usageOf, type UnusedParts, type Usage } from '../storage/shared/usage';
import { usersOfParts } from '../storage/shared/users';
import type { Control } from './experiments/experiment';

const MAX_EXTRACTED_BYTES = 2 ** 30;

export interface Compaction {
  turns: number;
  compacted: number;
  bytesBefore: number;
  bytesAfter: number;
  summary: string;
  /** Only the user may remove it. One entry for each capture that has any. */
  unused: UnusedParts[];
  /** A sentence for each file that could not be handled. */
  problems: string[];
}

/** A turn that lacks a part, or is no trace, has nothing to compact, but must not pass for sound. */
async function unreadableTurns({ turns, unused: { folder } }: Usage): Promise<string[]> {
  const users = await usersOfParts(folder);
  const exists = new Map<string, boolean>();
  const isThere = (name: string): boolean => {
    if (!exists.has(name)) exists.set(name, existsSync(partPath(sharedPath(folder), name)));
    return exists.get(name) === true;
  };
  const problems: string[] = [];
  for (const { file, bytes } of turns) {
    const parts = users.get(file);
    if (parts?.every(isThere) === false && !isGone(file))
      problems.push(`${file} cannot be read: a part in ${sharedPath(folder)} is missing.`);
    else if (parts === undefined && bytes > 0 && (await inspect(file).catch(() => null))?.isTrace === false)
      problems.push(`${file} is not a trace.`);
  }
  return problems;
}

/** `dir` is a capture, or a folder of captures. What is done stays done if it is cancelled. */
export async function compactCapture({ dir }: { dir: string }, control: Control): Promise<Compaction> {
  const root = resolve(dir);
  if (!statSync(root, { throwIfNoEntry: false })?.isDirectory())
    throw new Failure('bad-input', `${dir} is not a folder. Give a capture's folder.`);
  const folders = [root, ...(await captureFolders(root))];
  const measure = async (): Promise<{ usages: Usage[]; turns: number; bytes: number }> => {
    const usages = await Promise.all(folders.map((folder) => usageOf(folder)));
    const sizes = usages.flatMap((usage) => [...usage.turns, usage.unused]);
    const turns = usages.reduce((sum, usage) => sum + usage.turns.length, 0);
    return { usages, turns, bytes: sizes.reduce((sum, { bytes }) => sum + bytes, 0) };
  };
  const { turns, bytes: bytesBefore } = await measure();
  let [begun, compacted] = [0, 0];
  const problems: string[] = [];
  for (const folder of folders) {
    const result = await tidyCapture(folder, {
      olderThanMs: 0,
      share: 'all',
      busy: () => control.signal.aborted,
      onTurn: () =>
        control.onProgress?.(`Compacting turn ${++begun} of ${turns}`, Math.min(1, begun / turns)),
    });
    compacted += result.compressed.length;
    problems.push(...result.problems);
  }
  if (turns === 0 && bytesBefore === 0)
    throw new Failure('bad-input', `${dir} has no turn that the proxy recorded.`);
  const { usages, bytes: bytesAfter } = await measure();
  for (const usage of usages) problems.push(...(await unreadableTurns(usage)));
  const unused = usages.map((usage) => usage.unused).filter(({ parts }) => parts.length > 0);
  const summary = `Compacted ${compacted} of ${plural(turns, 'turn')}: ${sizeText(bytesBefore)} before, ${sizeText(bytesAfter)} now.`;
  return { turns, compacted, bytesBefore, bytesAfter, summary, unused, problems };
}

/** Nothing is redacted. It is gzipped if `out` is named so. */
export function extractTurn(file: string, out: string): void {
  let trace: Buffer;
  try {
    trace = readCurrent(file, (path) => {
      if (!statSync(path, { throwIfNoEntry: false })?.isFile())
        throw new Failure('bad-input', "It is not a file. Give one turn's file.");
      return readWholeTrace(path, MAX_EXTRACTED_BYTES);
    });
  } catch (error) {
    throw failureWhile(`Cannot read ${file}.`, error, 'disk');
  }
  savePrivateFile(out, out.endsWith('.gz') ? gzipSync(trace) : trace);
}
