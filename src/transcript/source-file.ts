import { TurnAnalysis } from '../analysis/analyse';
import type { AnalysisOptions } from '../analysis/options';
import { Import } from '../importers/import';
import { FileTail, unpacking } from './file-tail';

/** A file that has not grown for this long is taken as finished, until it grows again. */
const QUIET_MS = 3000;
/** A recorder can be silent for as long as a large model reads its prompt, and says when a turn is over. */
const QUIET_RECORDING_MS = 2 * 60 * 60 * 1000;

/** The turns in some bytes. */
export class TurnReader {
  readonly turns: TurnAnalysis[] = [];
  /** A recorder wrote these, and may append to them after their end. */
  recorded = false;
  private readonly import = new Import((turn, record) => {
    if (record.type === 'header' && record.source !== 'import') this.recorded = true;
    (this.turns[turn] ??= new TurnAnalysis(this.options)).push(record);
  });
  readonly push = unpacking((bytes) => {
    this.import.push(bytes);
  });

  constructor(private readonly options?: AnalysisOptions) {}

  end(): void {
    this.import.end();
  }
}

/** The turns of one file, kept up with it as it grows. */
export class SourceFile {
  private reader: TurnReader;
  private tail: FileTail;
  private finished = false;

  /** With `follow` off, the file is taken as it is now. */
  constructor(
    readonly path: string,
    private readonly follow: boolean,
    private readonly options?: AnalysisOptions,
  ) {
    this.reader = new TurnReader(options);
    this.tail = new FileTail(path, this.reader.push);
    this.poll();
  }

  get turns(): readonly TurnAnalysis[] {
    return this.reader.turns;
  }

  /** True if anything changed. */
  poll(): boolean {
    const change = this.tail.read();
    if (change === 'replaced' || (change === 'grew' && this.finished)) {
      this.reader = new TurnReader(this.options);
      this.tail = new FileTail(this.path, this.reader.push);
      this.finished = false;
      this.poll();
      return true;
    }
    const { recorded, turns } = this.reader;
    const quiet = Date.now() - this.tail.modified > (recorded ? QUIET_RECORDING_MS : QUIET_MS);
    const closedByRecorder = recorded && turns.every((turn) => turn.ended);
    if (this.finished || closedByRecorder || (this.follow && !quiet)) return change === 'grew';
    this.finished = true;
    this.reader.end();
    return true;
  }
}
