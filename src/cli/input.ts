import { createReadStream, statSync } from 'node:fs';
import type { AnalysisOptions } from '../analysis/options';
import { TRACE_SUFFIX } from '../trace/records';
import { Transcript } from '../transcript/transcript';

/** A file, a capture folder, a pipe, or `-` for standard input, as it is now. */
export async function openInput(path: string, analysis?: AnalysisOptions): Promise<Transcript> {
  if (path === '-') return Transcript.fromStream('standard input', process.stdin, analysis);
  if (statSync(path, { throwIfNoEntry: false })?.isFIFO())
    return Transcript.fromStream(path, createReadStream(path), analysis);
  const transcript = Transcript.open(path, { follow: false, analysis });
  if (transcript.turnCount === 0)
    throw new Error(`Cannot read ${path}. The folder holds no *${TRACE_SUFFIX} file.`);
  return transcript;
}

/** The file itself, or a capture's traces in time order. */
export function filesOf(path: string): string[] {
  if (!statSync(path, { throwIfNoEntry: false })?.isDirectory()) return [path];
  const transcript = Transcript.open(path, { follow: false });
  if (transcript.turnCount === 0)
    throw new Error(`Cannot read ${path}. The folder holds no *${TRACE_SUFFIX} file.`);
  return Array.from({ length: transcript.turnCount }, (_, index) => transcript.fileOf(index));
}
