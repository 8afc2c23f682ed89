/** The files that a user names for a result. */
import { accessSync, constants, readdirSync, statSync, type BigIntStats } from 'node:fs';
import { dirname, join } from 'node:path';
import { Failure, failureWhile } from '../base/failure';
import { TRACE_SUFFIX } from '../trace/records';
import { dataFolder } from './data-folder';
import type { Input } from './transcripts';

export { savePrivateFile } from '../storage/save-file';

/** Where a result goes when its turn is not a trace that can be added to. */
export function copiesFolder(): string {
  return dataFolder('copies');
}

function stat(path: string): BigIntStats | undefined {
  return statSync(path, { throwIfNoEntry: false, bigint: true });
}

/** Also through a link, or another spelling of the path. Every turn of a capture is input. */
export function checkNotInput(out: string, input: Input): void {
  const target = stat(out);
  if (!target?.isFile() || typeof input !== 'string') return;
  const files = stat(input)?.isDirectory()
    ? readdirSync(input).flatMap((name) => (name.includes(TRACE_SUFFIX) ? [join(input, name)] : []))
    : [input];
  if (files.map(stat).some((source) => source?.ino === target.ino && source.dev === target.dev))
    throw new Failure('bad-input', '--out names the input, which would be lost.');
}

/** For before work that may take an hour. */
export function checkWritable(out: string): void {
  try {
    const stats = statSync(out, { throwIfNoEntry: false });
    if (stats?.isDirectory()) throw new Failure('bad-input', 'It is a folder.');
    accessSync(stats ? out : dirname(out), constants.W_OK);
  } catch (error) {
    throw failureWhile(`Cannot write ${out}:`, error, 'disk');
  }
}
