/** Opens what a user names, and finds the turn that is meant. */
import { createReadStream, statSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import type { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { errorMessage, Failure, failureWhile, isFailure } from '../base/failure';
import { MAX_FILE_BYTES } from '../base/limits';
import { plural } from '../base/quote';
import { isGone } from '../storage/captures/names';
import { decodeText } from '../storage/decode-text';
import { Transcript } from '../storage/reading/transcript';
import { TRACE_SUFFIX } from '../trace/records';
import type { Finding } from '../turn/types';
import { notableTurn } from '../view/turn-source';
import type { FindingOptions, ReadingOptions, WatchingOptions } from './api';
import { analysisOf } from './reading-options';
import type { Target } from './writable-trace';

export { Transcript };

export interface Pipe {
  title: string;
  stream: Readable;
}

/** The path of a file, a capture folder or a named pipe; or a stream. Only a front end knows of standard input. */
export type Input = string | Pipe;

/** One missing part can cost hundreds of turns, and `check` names them all. */
const NAMED_FAILURES = 3;

function emptyCapture(path: string): Failure {
  return new Failure(
    'bad-input',
    `Cannot read ${path}. The folder holds no *${TRACE_SUFFIX} file. An agent is recorded only if it uses the proxy's address, not the server's.`,
  );
}

export function nameOf(input: Input): string {
  return typeof input === 'string' ? input : input.title;
}

/** False for a pipe. */
export function isOnDisk(input: Input): boolean {
  if (typeof input !== 'string') return false;
  const stats = statSync(input, { throwIfNoEntry: false });
  return stats === undefined || stats.isFile() || stats.isDirectory();
}

/** The path of what is on disk, or else the open pipe. */
export function sourceOf(input: Input): string | Pipe {
  return typeof input !== 'string' || isOnDisk(input)
    ? input
    : { title: input, stream: createReadStream(input) };
}

/** As it is now. */
export async function openInput(
  input: Input,
  options: ReadingOptions & WatchingOptions = {},
): Promise<Transcript> {
  const analysis = analysisOf(options);
  const source = sourceOf(input);
  if (typeof source !== 'string') return Transcript.fromStream(source.title, source.stream, { analysis });
  if ((statSync(source, { throwIfNoEntry: false })?.size ?? 0) > MAX_FILE_BYTES)
    throw new Failure(
      'over-limit',
      `Cannot read ${source}. It is larger than the limit of ${MAX_FILE_BYTES / 2 ** 30} GB.`,
    );
  const onRead = (share: number): void => options.onProgress?.(`Reading ${source}`, share);
  const transcript = Transcript.open(source, { follow: false, analysis, onRead });
  if (transcript.turnCount === 0) throw emptyCapture(source);
  return transcript;
}

export function readRequestFile(input: Input): Promise<string> {
  const isPath = typeof input === 'string';
  return (isPath ? readFile(input) : buffer(input.stream)).then(decodeText, (error: unknown) => {
    throw failureWhile(`Cannot read the request ${isPath ? input : `on ${input.title}`}:`, error, 'disk');
  });
}

/** The file itself, or a capture's traces in time order. */
export function filesOf(input: Input): string[] {
  if (typeof input !== 'string' || !isOnDisk(input))
    throw new Failure(
      'bad-input',
      'This command saves its result with the turn, so give a file, not a pipe.',
    );
  if (!statSync(input, { throwIfNoEntry: false })?.isDirectory()) return [input];
  const transcript = Transcript.open(input, { follow: false });
  if (transcript.turnCount === 0) throw emptyCapture(input);
  return Array.from({ length: transcript.turnCount }, (_, index) => transcript.fileOf(index));
}

/** Whether `file`, one of `filesOf(input)`, was deleted or moved since. It then says so. */
export function leftCapture(file: string, input: Input, { onProblem }: WatchingOptions): boolean {
  if (file === input || !isGone(file)) return false;
  onProblem?.(`${file} was deleted or moved while the capture was being read.`);
  return true;
}

/** The turns that an experiment may be meant for, in time order. Each file is opened by itself, when it is reached. */
export function* targetsOf(
  input: Input,
  options: FindingOptions & WatchingOptions,
): Generator<{ target: Target; transcript: Transcript }> {
  const analysis = analysisOf(options);
  let number = 0;
  for (const file of filesOf(input)) {
    let transcript: Transcript;
    try {
      transcript = Transcript.open(file, { follow: false, analysis });
    } catch (error) {
      if (leftCapture(file, input, options)) continue;
      throw error;
    }
    for (let turn = 0; turn < transcript.turnCount; turn++) {
      number++;
      if ((options.turn ?? number) === number)
        yield { target: { file, turn, analysis, named: true }, transcript };
      if (options.turn === number) return;
    }
  }
  if (options.turn !== undefined)
    throw new Failure('bad-input', `${nameOf(input)} has no turn ${options.turn}.`);
}

export function showTurn({ onProgress }: WatchingOptions, index: number, count: number): void {
  onProgress?.(`Checking turn ${index + 1} of ${count}`, index / count);
}

/** The index of the turn with that number. With none: the first with a wanted finding, or else the last. */
export function chosenTurn(
  transcript: Transcript,
  number: number | undefined,
  watching: WatchingOptions,
  wanted?: (finding: Finding) => boolean,
): number {
  if (number !== undefined) return number - 1;
  return notableTurn(transcript, wanted, (index) => showTurn(watching, index, transcript.turnCount));
}

/**
 * A finding says how often it recurs, so every turn is counted before one is written out. It tells of the turns that
 * cannot be read, and gives their number.
 */
export function countEveryTurn(transcript: Transcript, watching: WatchingOptions): number {
  const { turnCount, title } = transcript;
  for (let done = 0; transcript.summariseNext(); done++) showTurn(watching, done, turnCount);
  const failures = transcript.failures();
  if (failures.length > 0 && failures.length === turnCount) throw failures[0];
  for (const failure of failures.slice(0, NAMED_FAILURES)) watching.onProblem?.(errorMessage(failure));
  const unreadable = failures.filter((failure) => !isFailure(failure, 'gone')).length;
  if (unreadable > 0)
    watching.onProblem?.(`${unreadable} of the ${plural(turnCount, 'turn')} of ${title} cannot be read.`);
  return unreadable;
}

export function placeName(input: Input, turn: number | undefined): string {
  return turn === undefined ? nameOf(input) : `Turn ${turn} of ${nameOf(input)}`;
}

export function noSuchFinding(input: Input, id: string, turn: number | undefined): Failure {
  return new Failure(
    'bad-input',
    `${placeName(input, turn)} has no finding with the ID ${id}. "check --json" lists them.`,
  );
}
