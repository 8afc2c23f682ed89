/** A finished turn, and the way to add to its trace. */
import {
  closeSync,
  constants,
  fstatSync,
  ftruncateSync,
  openSync,
  readFileSync,
  writeFileSync,
} from 'node:fs';
import { gzipSync } from 'node:zlib';
import { TurnAnalysis } from '../analysis/analyse';
import type { AnalysisOptions } from '../turn/options';
import { Import } from '../importers/import';
import { markKept } from '../storage/captures/kept';
import { withLockSync } from '../storage/captures/lock';
import { currentPath, readCurrent } from '../storage/captures/names';
import { Failure, failureWhile } from '../base/failure';
import { recordLine, type TraceRecord } from '../trace/records';
import { isZip, Unpacker } from '../storage/reading/unpack';
import { isLive } from '../turn/summary';

/** Half a gzip member, as a full disk leaves it, would hide all that is added later. */
function appendWhole(path: string, data: string | Buffer): void {
  const descriptor = openSync(path, constants.O_WRONLY | constants.O_APPEND);
  const { size } = fstatSync(descriptor);
  try {
    writeFileSync(descriptor, data);
  } catch (error) {
    if (fstatSync(descriptor).size > size) ftruncateSync(descriptor, size);
    throw error;
  } finally {
    closeSync(descriptor);
  }
}

export class OpenTurn {
  readonly analysis: TurnAnalysis;
  readonly records: TraceRecord[] = [];
  /** What has been learnt since the file was read. */
  readonly added: TraceRecord[] = [];

  constructor(readonly options?: AnalysisOptions) {
    this.analysis = new TurnAnalysis(options);
  }

  add(records: TraceRecord | TraceRecord[]): void {
    for (const record of [records].flat()) {
      this.added.push(record);
      this.read(record);
    }
  }

  read(record: TraceRecord): void {
    this.records.push(record);
    this.analysis.push(record);
  }
}

export class TurnFile {
  readonly turns: OpenTurn[] = [];
  /** Other forms have no place for new records. */
  readonly isTrace: boolean;
  private readonly gzipped: boolean;
  /** Its recorder has not written the end, and so may still be writing. */
  private readonly running: boolean;

  constructor(
    readonly path: string,
    options?: AnalysisOptions,
  ) {
    const reader = new Import((turn, record) => {
      (this.turns[turn] ??= new OpenTurn(options)).read(record);
    });
    try {
      const bytes = readCurrent(path, (current) => readFileSync(current));
      this.gzipped = bytes[0] === 0x1f && bytes[1] === 0x8b;
      new Unpacker((unpacked) => reader.push(unpacked), currentPath(path)).push(bytes);
      this.isTrace = reader.isTrace && this.turns.length === 1 && !isZip(bytes);
      this.running = this.turns.some(({ analysis }) => isLive(analysis.evidence));
      reader.end();
    } catch (error) {
      throw failureWhile(`Cannot read ${path}.`, error, 'disk');
    }
  }

  /** The one turn of a trace that may be added to. */
  writableTurn(): OpenTurn {
    const [turn] = this.turns;
    if (turn === undefined || !this.isTrace)
      throw new Failure(
        'not-possible',
        `${this.path} is not the trace of one turn, so nothing can be added to it.`,
      );
    if (this.running)
      throw new Failure('in-use', 'The turn has no end: it is still running, or its recorder was killed.');
    return turn;
  }

  /** One write in append mode, so that two windows cannot mix their lines. */
  save(): void {
    const { added } = this.writableTurn();
    if (added.length === 0) return;
    const keeps = added.some(({ type }) => type === 'experiment');
    // A later turn's cache miss may be our doing.
    if (keeps || added.some(({ type }) => type === 'token'))
      added.push({ type: 'asked', at: new Date().toISOString() });
    // The first newline ends a torn last line.
    const lines = `\n${added.splice(0).map(recordLine).join('')}`;
    try {
      withLockSync(this.path, () => {
        // The turn may have been compressed while the server was being asked.
        const path = currentPath(this.path);
        appendWhole(path, this.gzipped || path !== this.path ? gzipSync(lines) : lines);
        if (keeps) markKept(path);
      });
    } catch (error) {
      throw failureWhile(`Cannot add to ${this.path}:`, error, 'disk');
    }
  }
}
