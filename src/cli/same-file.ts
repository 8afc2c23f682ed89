import { readdirSync, statSync, type BigIntStats } from 'node:fs';
import { join } from 'node:path';
import { TRACE_SUFFIX } from '../trace/records';
import { Failure } from '../base/failure';

function stat(path: string): BigIntStats | undefined {
  return statSync(path, { throwIfNoEntry: false, bigint: true });
}

/** Also through a link, or another spelling of the path. Every turn of a capture is input. */
export function checkNotInput(out: string, input: string): void {
  const target = stat(out);
  if (!target?.isFile()) return;
  const files = stat(input)?.isDirectory()
    ? readdirSync(input).flatMap((name) => (name.includes(TRACE_SUFFIX) ? [join(input, name)] : []))
    : [input];
  if (files.map(stat).some((source) => source?.ino === target.ino && source.dev === target.dev))
    throw new Failure('bad-input', '--out names the input, which would be lost.');
}
