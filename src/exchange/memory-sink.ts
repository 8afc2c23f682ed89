/** A turn that is analysed as it comes, and written nowhere. */
import { TurnAnalysis } from '../analysis/analyse';
import { readTraceLine } from '../trace/reader';
import type { EndRecord, TraceRecord } from '../trace/records';
import type { AnalysisOptions } from '../turn/options';
import { notRecordedNote, type Sink } from './hook';

export class MemorySink implements Sink {
  readonly records: TraceRecord[] = [];
  private readonly analysis: TurnAnalysis;
  private analysed = 0;

  constructor(
    options?: AnalysisOptions,
    private readonly onFrames?: () => void,
  ) {
    this.analysis = new TurnAnalysis(options);
  }

  /** Of all that has come. It throws for a turn that is past a limit, which appending must never do. */
  analyse(): TurnAnalysis {
    for (const record of this.records.slice(this.analysed)) {
      this.analysed++;
      this.analysis.push(record);
    }
    return this.analysis;
  }

  append(...records: TraceRecord[]): void {
    this.records.push(...records);
  }

  appendLines(lines: Buffer): void {
    if (lines.length > 0) this.onFrames?.();
    for (const line of lines.toString().split('\n')) {
      const record = readTraceLine(line, this.records.length + 1);
      if (record) this.records.push(record);
    }
  }

  notRecorded(why: string): void {
    this.append(notRecordedNote(why));
  }

  close(end: EndRecord): void {
    this.append(end);
  }
}
