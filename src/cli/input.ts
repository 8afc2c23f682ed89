import { createReadStream, statSync } from 'node:fs';
import type { Readable } from 'node:stream';
import type { AnalysisOptions } from '../turn/options';
import type { Finding } from '../turn/types';
import { MAX_FILE_BYTES } from '../base/limits';
import { TRACE_SUFFIX } from '../trace/records';
import { notableTurn } from '../view/turn-source';
import { Transcript } from '../storage/reading/transcript';
import { withProgress } from './progress';
import { errorMessage, Failure, isFailure } from '../base/failure';
import { plural } from '../base/quote';
import { isGone } from '../storage/captures/names';
import { complain } from './print';

/** One missing part can cost hundreds of turns, and `check` names them all. */
const NAMED_FAILURES = 3;

function emptyCapture(path: string): Failure {
  return new Failure(
    'bad-input',
    `Cannot read ${path}. The folder holds no *${TRACE_SUFFIX} file. An agent is recorded only if it uses the proxy's address, not the server's.`,
  );
}

export function isPipe(path: string): boolean {
  if (path === '-') return true;
  const stats = statSync(path, { throwIfNoEntry: false });
  return stats !== undefined && !stats.isFile() && !stats.isDirectory();
}

export function pipeAt(path: string): { title: string; stream: Readable } | undefined {
  if (path === '-') return { title: 'standard input', stream: process.stdin };
  return isPipe(path) ? { title: path, stream: createReadStream(path) } : undefined;
}

/** A file, a capture folder, a pipe, or `-` for standard input, as it is now. */
export async function openInput(path: string, analysis?: AnalysisOptions): Promise<Transcript> {
  const pipe = pipeAt(path);
  if (pipe) return Transcript.fromStream(pipe.title, pipe.stream, { analysis });
  if ((statSync(path, { throwIfNoEntry: false })?.size ?? 0) > MAX_FILE_BYTES)
    throw new Failure(
      'over-limit',
      `Cannot read ${path}. It is larger than the limit of ${MAX_FILE_BYTES / 2 ** 30} GB.`,
    );
  const transcript = withProgress(({ show }) =>
    Transcript.open(path, { follow: false, analysis, onRead: (share) => show(`Reading ${path}`, share) }),
  );
  if (transcript.turnCount === 0) throw emptyCapture(path);
  return transcript;
}

/** The file itself, or a capture's traces in time order. */
export function filesOf(path: string): string[] {
  if (isPipe(path))
    throw new Failure(
      'bad-input',
      'This command saves its result with the turn, so give a file, not a pipe.',
    );
  if (!statSync(path, { throwIfNoEntry: false })?.isDirectory()) return [path];
  const transcript = Transcript.open(path, { follow: false });
  if (transcript.turnCount === 0) throw emptyCapture(path);
  return Array.from({ length: transcript.turnCount }, (_, index) => transcript.fileOf(index));
}

/** Whether `file`, one of `filesOf(path)`, was deleted or moved since. It then says so. */
export function leftCapture(file: string, path: string): boolean {
  if (file === path || !isGone(file)) return false;
  complain(`${file} was deleted or moved while the capture was being read.`);
  return true;
}

/** Each of `filesOf(path)` by itself, opened when it is its turn. */
export function* transcriptsOf(
  path: string,
  analysis: AnalysisOptions,
): Generator<{ file: string; transcript: Transcript }> {
  for (const file of filesOf(path)) {
    let transcript: Transcript;
    try {
      transcript = Transcript.open(file, { follow: false, analysis });
    } catch (error) {
      if (leftCapture(file, path)) continue;
      throw error;
    }
    yield { file, transcript };
  }
}

export function findNotableTurn(transcript: Transcript, wanted?: (finding: Finding) => boolean): number {
  return withProgress((progress) =>
    notableTurn(transcript, wanted, (index) => progress.turn(index, transcript.turnCount)),
  );
}

/**
 * A finding says how often it recurs, so every turn is counted before one is written out. It tells of the turns that
 * cannot be read, and gives their number.
 */
export function countEveryTurn(transcript: Transcript): number {
  const { turnCount, title } = transcript;
  withProgress((progress) => {
    for (let done = 0; transcript.summariseNext(); done++) progress.turn(done, turnCount);
  });
  const failures = transcript.failures();
  if (failures.length > 0 && failures.length === turnCount) throw failures[0];
  for (const failure of failures.slice(0, NAMED_FAILURES)) complain(errorMessage(failure));
  const unreadable = failures.filter((failure) => !isFailure(failure, 'gone')).length;
  if (unreadable > 0)
    complain(`${unreadable} of the ${plural(turnCount, 'turn')} of ${title} cannot be read.`);
  return unreadable;
}

export function placeName(path: string, turn: number | undefined): string {
  return turn === undefined ? path : `Turn ${turn + 1} of ${path}`;
}

export function noSuchFinding(path: string, id: string, turn: number | undefined): Failure {
  return new Failure(
    'bad-input',
    `${placeName(path, turn)} has no finding with the ID ${id}. "check --json" lists them.`,
  );
}
