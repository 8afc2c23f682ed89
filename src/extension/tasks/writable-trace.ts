/** Finds the file that a task may append to. A turn that is not a trace of its own gets a copy. */
import { createHash } from 'node:crypto';
import {
  accessSync,
  constants,
  existsSync,
  lstatSync,
  mkdirSync,
  realpathSync,
  renameSync,
  writeFileSync,
} from 'node:fs';
import { basename, join, sep } from 'node:path';
import { Import } from '../../importers/import';
import { traceImporter } from '../../importers/trace';
import { isRecordedTurn, readCurrent } from '../../storage/captures/names';
import { recordLine, TRACE_SUFFIX, type TraceRecord } from '../../trace/records';
import { FileTail, unpacking } from '../../storage/reading/file-tail';
import type { Folders, Target } from './protocol';

const HEAD_BYTES = 4096;

interface ReadTurn {
  records: TraceRecord[];
  isOwnTrace: boolean;
}

export function readTurn({ file, turn }: Target): ReadTurn {
  return readCurrent(file, (path) => readTurnAt(path, turn));
}

function readTurnAt(file: string, turn: number): ReadTurn {
  const records: TraceRecord[] = [];
  const seen: { otherTurns: boolean; head?: string } = { otherTurns: false };
  const reader = new Import((index, record) => {
    if (index === turn) records.push(record);
    else seen.otherTurns = true;
  });
  const noteHead = (bytes: Uint8Array): void => {
    if (bytes.length > 0) seen.head ??= new TextDecoder().decode(bytes.subarray(0, HEAD_BYTES));
  };
  const push = unpacking((bytes) => {
    noteHead(bytes);
    reader.push(bytes);
  });
  new FileTail(file, (bytes) => {
    // Only what the store has packed is known to be a whole gzip, to which more can be added.
    if (!isRecordedTurn(file)) noteHead(bytes);
    push(bytes);
  }).read();
  // An end that comes later is the importer's, and is not in the file.
  const ended = records.some(({ type }) => type === 'end');
  reader.end();
  if (records.length === 0) throw new Error(`${basename(file)} has no turn ${turn + 1}.`);
  // Records appended to a trace that is quoted or indented might not be read as part of it.
  const isBare = seen.head?.startsWith('{') === true && traceImporter.recognises(seen.head);
  return { records, isOwnTrace: ended && !seen.otherTurns && isBare };
}

function mayWrite(file: string, bundled: string): boolean {
  try {
    return readCurrent(file, (path) => {
      accessSync(path, constants.W_OK);
      // A link in a stranger's repository could lead anywhere.
      return !lstatSync(path).isSymbolicLink() && !realpathSync(path).startsWith(realpathSync(bundled) + sep);
    });
  } catch {
    return false;
  }
}

/** A turn always gets the same copy, so that its experiments stay together. */
export function writableTrace(target: Target, { bundled, copies }: Folders): string {
  const { records, isOwnTrace } = readTurn(target);
  if (isOwnTrace && !target.temporary && mayWrite(target.file, bundled)) return target.file;
  const text = records.map(recordLine).join('');
  const folder = join(copies, createHash('sha256').update(text).digest('hex').slice(0, 16));
  const name = basename(target.file).replace(/(\.tokens)?\.\w+(\.gz)?$/, '');
  const copy = join(folder, `${name.slice(0, 60)} (copy)${TRACE_SUFFIX}`);
  if (!existsSync(copy)) {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    writeFileSync(`${copy}.part`, text, { mode: 0o600 });
    renameSync(`${copy}.part`, copy);
  }
  return copy;
}
