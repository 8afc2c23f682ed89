/** Finds the file that a task may append to. A turn that is not a trace of its own gets a copy. */
import { createHash } from 'node:crypto';
import { accessSync, constants, existsSync, lstatSync, mkdirSync, realpathSync } from 'node:fs';
import { basename, join, sep } from 'node:path';
import { Import } from '../importers/import';
import { traceImporter } from '../importers/trace';
import { isRecordedTurn, readCurrent } from '../storage/captures/names';
import { recordLine, TRACE_SUFFIX, type TraceRecord } from '../trace/records';
import { FileTail } from '../storage/reading/file-tail';
import { Failure } from '../base/failure';
import { savePrivateFile } from '../storage/save-file';
import type { AnalysisOptions } from '../turn/options';
import { Unpacker } from '../storage/reading/unpack';

const HEAD_BYTES = 4096;

/** A turn on disk. It stays right while a capture's other turns come and go. */
export interface Target {
  file: string;
  /** Which of the file's turns. */
  turn: number;
  /** The capture or file that the turn is being read in. */
  transcript?: string;
  /** The file stands in for one that is not on this disk, so what is written to it would be lost. */
  temporary?: boolean;
  /** The user named the file as the one to add to, so it may be a link, or a gzip of their own. */
  named?: boolean;
  /** How the user reads it, so that a task sees the same findings. */
  analysis?: AnalysisOptions;
}

export interface Folders {
  /** Nothing in it is written to. */
  bundled?: string;
  copies: string;
}

interface ReadTurn {
  records: TraceRecord[];
  isOwnTrace: boolean;
}

export function readTurn(target: Target): ReadTurn {
  return readCurrent(target.file, (path) => readTurnAt(path, target));
}

function readTurnAt(file: string, { turn, named }: Target): ReadTurn {
  const records: TraceRecord[] = [];
  const seen: { otherTurns: boolean; head?: string } = { otherTurns: false };
  const reader = new Import((index, record) => {
    if (index === turn) records.push(record);
    else seen.otherTurns = true;
  });
  const noteHead = (bytes: Uint8Array): void => {
    if (bytes.length > 0) seen.head ??= new TextDecoder().decode(bytes.subarray(0, HEAD_BYTES));
  };
  const unpacker = new Unpacker((bytes) => {
    noteHead(bytes);
    reader.push(bytes);
  }, file);
  new FileTail(file, (bytes) => {
    // Only what the store has packed is known to be a whole gzip, to which more can be added.
    if (!isRecordedTurn(file) && !(named && file.endsWith('.gz'))) noteHead(bytes);
    unpacker.push(bytes);
  }).read();
  // An end that comes later is the importer's, and is not in the file.
  const ended = records.some(({ type }) => type === 'end');
  reader.end();
  if (records.length === 0) throw new Failure('bad-input', `${basename(file)} has no turn ${turn + 1}.`);
  // Records appended to a trace that is quoted or indented might not be read as part of it.
  const isBare = seen.head?.startsWith('{') === true && traceImporter.recognises(seen.head);
  return { records, isOwnTrace: ended && !seen.otherTurns && isBare };
}

function mayWrite({ file, named }: Target, bundled: string | undefined): boolean {
  try {
    return readCurrent(file, (path) => {
      accessSync(path, constants.W_OK);
      // A link in a stranger's repository could lead anywhere.
      if (!named && lstatSync(path).isSymbolicLink()) return false;
      return bundled === undefined || !realpathSync(path).startsWith(realpathSync(bundled) + sep);
    });
  } catch {
    return false;
  }
}

/** A turn always gets the same copy, so that its experiments stay together. */
export function writableTrace(target: Target, { bundled, copies }: Folders): string {
  const { records, isOwnTrace } = readTurn(target);
  if (isOwnTrace && !target.temporary && mayWrite(target, bundled)) return target.file;
  const text = records.map(recordLine).join('');
  const folder = join(copies, createHash('sha256').update(text).digest('hex').slice(0, 16));
  const name = basename(target.file).replace(/(\.tokens)?\.\w+(\.gz)?$/, '');
  const copy = join(folder, `${name.slice(0, 60)} (copy)${TRACE_SUFFIX}`);
  if (!existsSync(copy)) {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    savePrivateFile(copy, text);
  }
  return copy;
}
