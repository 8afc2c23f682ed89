import { LRUCache } from 'lru-cache';
import { TurnAnalysis } from '../../analysis/analyse';
import type { AnalysisOptions } from '../../turn/options';
import { Import } from '../../importers/import';
import { failureWhile } from '../../base/failure';
import type { NoteRecord, TraceRecord } from '../../trace/records';
import { Unpacker } from './unpack';
import { deserialize, serialize } from 'node:v8';
import { deflateRawSync, inflateRawSync } from 'node:zlib';
import { sharesHistory } from '../../importers/json/conversation';

/** Analyses that stay in memory, and the newest turns, whose records are not compressed yet. */
const LOADED_TURNS = 8;
const CUT_GZIP: NoteRecord = {
  type: 'note',
  code: 'cut-gzip',
  message: 'The compressed file is cut short, so whatever came after this is missing.',
};

const BATCH_RECORDS = 512;

/** A turn's records, compressed, so that its analysis can be dropped and made again. */
class PackedRecords {
  private readonly batches: (Uint8Array | TraceRecord[])[] = [];
  private loose: TraceRecord[] = [];

  add(record: TraceRecord): void {
    if (sharesHistory(record)) {
      // Packing would give each turn of a conversation its own copy of the history.
      this.batches.push([...this.loose.splice(0), record]);
    } else if (this.loose.push(record) >= BATCH_RECORDS) this.pack();
  }

  pack(): void {
    const { loose } = this;
    if (loose.length === 0) return;
    this.loose = [];
    try {
      // A copy, because a short result keeps the compressor's whole buffer alive.
      this.batches.push(new Uint8Array(deflateRawSync(serialize(loose), { level: 1 })));
    } catch {
      // JSON can be nested more deeply than the serialiser's stack allows.
      this.batches.push(loose);
    }
  }

  *[Symbol.iterator](): Generator<TraceRecord> {
    for (const batch of this.batches)
      yield* Array.isArray(batch) ? batch : (deserialize(inflateRawSync(batch)) as TraceRecord[]);
    yield* this.loose;
  }
}

/** The turns in some bytes. Each is analysed when it is asked for. */
export class TurnReader {
  /** A recorder wrote these, and may append to them after their end. */
  recorded = false;
  private readonly turns: PackedRecords[] = [];
  private readonly open = new Set<number>();
  /** Open turns that are shown as ended while the input is quiet. */
  private readonly resting = new Set<number>();
  private readonly loaded = new LRUCache<number, TurnAnalysis>({ max: LOADED_TURNS });
  /** A trace is mostly one turn, and may be huge. It is analysed as it is read, and never stored. */
  private firstOfTrace: TurnAnalysis | undefined;
  private readonly import = new Import((turn, record) => this.add(turn, record));
  private readonly unpacker: Unpacker;

  /** `onChange` gets the index of each turn that changes. `file` is where the bytes come from, if not a pipe. */
  constructor(
    private readonly options?: AnalysisOptions,
    private readonly onChange?: (index: number) => void,
    file?: string,
  ) {
    this.unpacker = new Unpacker((bytes) => this.import.push(bytes), file);
  }

  get count(): number {
    return this.turns.length;
  }

  /** A trace says itself where its turns end. */
  get isWholeTrace(): boolean {
    return this.import.isTrace && this.open.size === 0;
  }

  hasEnded(index: number): boolean {
    return !this.open.has(index) || this.resting.has(index);
  }

  analysis(index: number): TurnAnalysis | undefined {
    if (index === 0 && this.firstOfTrace) return this.firstOfTrace;
    const turn = this.turns[index];
    if (turn === undefined) return undefined;
    const analysis = this.loaded.get(index) ?? this.analyse(turn, index);
    this.loaded.set(index, analysis);
    return analysis;
  }

  push(bytes: Uint8Array): void {
    this.unpacker.push(bytes);
  }

  /** Shows the open turns as ended, until more of them comes. False where only the input's end can do that. */
  pause(): boolean {
    this.import.pause();
    if (!this.import.isStreaming || this.import.isTrace) return false;
    for (const index of this.open) {
      if (this.resting.has(index)) continue;
      this.resting.add(index);
      this.loaded.peek(index)?.push({ type: 'end', reason: 'complete' });
      this.onChange?.(index);
    }
    return true;
  }

  end(): void {
    const isWhole = this.unpacker.end();
    try {
      this.import.end(isWhole ? [] : [CUT_GZIP]);
    } catch (error) {
      if (isWhole) throw error;
      throw failureWhile('The compressed file is cut short.', error, 'bad-input');
    }
  }

  private analyse(records: PackedRecords, index: number): TurnAnalysis {
    const analysis = new TurnAnalysis(this.options);
    for (const record of records) analysis.push(record);
    if (this.resting.has(index)) analysis.push({ type: 'end', reason: 'complete' });
    return analysis;
  }

  private add(index: number, record: TraceRecord): void {
    if (record.type === 'header' && record.source !== 'import') this.recorded = true;
    const turn = (this.turns[index] ??= this.begin(index));
    if (record.type === 'end') this.open.delete(index);
    if (this.resting.delete(index)) this.loaded.delete(index);
    if (index === 0 && this.firstOfTrace) this.firstOfTrace.push(record);
    else {
      turn.add(record);
      this.loaded.peek(index)?.push(record);
    }
    this.onChange?.(index);
  }

  private begin(index: number): PackedRecords {
    this.open.add(index);
    this.turns[index - LOADED_TURNS]?.pack();
    if (index === 0 && this.import.isTrace) this.firstOfTrace = new TurnAnalysis(this.options);
    return new PackedRecords();
  }
}
