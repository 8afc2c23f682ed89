/** Compacts a capture now, and saves one of its turns as a file that needs no other. */
import { statSync } from 'node:fs';
import { resolve } from 'node:path';
import { gzipSync } from 'node:zlib';
import { Failure, failureWhile } from '../base/failure';
import { plural } from '../base/quote';
import { megabytes } from '../storage/captures/budget';
import { captureFolders, storedTurns } from '../storage/captures/listing';
import { readCurrent } from '../storage/captures/names';
import { tidyCapture } from '../storage/captures/tidy';
import { readWholeTrace } from '../storage/reading/whole-trace';
import { savePrivateFile } from '../storage/save-file';
import { withSharedBytes } from '../storage/shared/sweep';
import type { Control } from './experiments/experiment';

const MAX_EXTRACTED_BYTES = 2 ** 30;

export interface Compaction {
  turns: number;
  compacted: number;
  bytesBefore: number;
  bytesAfter: number;
  summary: string;
  /** A sentence for each file that could not be handled. */
  problems: string[];
}

/** `dir` is a capture, or a folder of captures. What is done stays done if it is cancelled. */
export async function compactCapture({ dir }: { dir: string }, control: Control): Promise<Compaction> {
  const root = resolve(dir);
  if (!statSync(root, { throwIfNoEntry: false })?.isDirectory())
    throw new Failure('bad-input', `${dir} is not a folder. Give a capture's folder.`);
  const folders = [root, ...(await captureFolders(root))];
  const measure = async (): Promise<[turns: number, bytes: number]> => {
    const listed = folders.map(async (folder) => withSharedBytes(folder, await storedTurns(folder)));
    const all = (await Promise.all(listed)).flat();
    return [all.length, all.reduce((sum, { bytes }) => sum + bytes, 0)];
  };
  const [turns, bytesBefore] = await measure();
  let [begun, compacted] = [0, 0];
  const problems: string[] = [];
  for (const folder of folders) {
    const result = await tidyCapture(folder, {
      olderThanMs: 0,
      share: 'all',
      sweepNow: true,
      busy: () => control.signal.aborted,
      onTurn: () =>
        control.onProgress?.(`Compacting turn ${++begun} of ${turns}`, Math.min(1, begun / turns)),
    });
    compacted += result.compressed.length;
    problems.push(...result.problems);
  }
  if (turns === 0) throw new Failure('bad-input', `${dir} has no turn that the proxy recorded.`);
  const [, bytesAfter] = await measure();
  const summary = `Compacted ${compacted} of ${plural(turns, 'turn')}: ${megabytes(bytesBefore)} before, ${megabytes(bytesAfter)} now.`;
  return { turns, compacted, bytesBefore, bytesAfter, summary, problems };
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
