import type { AnalysisOptions } from '../../turn/options';
import { RECORDER_GONE_MS } from '../../base/limits';
import { currentPath, isRecordedTurn } from '../captures/names';
import { FileTail } from './file-tail';
import { TurnReader } from './turn-reader';

/** A file that has not grown for this long is shown as finished, until it grows again. */
const QUIET_MS = 3000;

export interface FileOptions {
  /** Whether the file may still be growing. On by default. */
  follow?: boolean;
  /** The file is known to be in the making, so having no turn yet is no error. */
  wait?: boolean;
  quietMs?: number;
  /** Opening and each poll read for about this long, and leave the rest to later polls. */
  sliceMs?: number;
  /** Gets the share of the file that has been read, as that grows. */
  onRead?: (share: number) => void;
  analysis?: AnalysisOptions;
  /** For a capture: the names of the files to read, in place of all that its folder holds. */
  listing?: () => string[];
}

/** The turns of one file, kept up with it as it grows. */
export class SourceFile {
  /** A new one whenever the file is read from its start. */
  reader: TurnReader;
  /** How often it was emptied or swapped for another. */
  replacements = 0;
  /** The share that has been read, until the reading first reaches the file's end. */
  progress: number | null = 0;
  private tail: FileTail;
  private state: 'reading' | 'paused' | 'ended' = 'reading';
  /** Most files never grow, and get their true end. One that has grown is only paused, so that it is not read twice. */
  private grows = false;

  /** `onChange` gets the index of each turn that changes, or nothing when all do. */
  constructor(
    public path: string,
    private readonly options: FileOptions,
    private readonly onChange?: (index?: number) => void,
  ) {
    this.reader = new TurnReader(options.analysis, onChange, path);
    this.tail = this.newTail();
    const change = this.read();
    this.settle((change === 'compressed' ? this.readAnew() : change) === 'grew');
  }

  /** True if anything changed. */
  poll(): boolean {
    const change = this.read();
    if (change === 'replaced') this.replacements++;
    if (change !== 'unchanged' && this.progress === null) this.grows = change === 'grew';
    if (change !== 'unchanged' && (change !== 'grew' || this.state === 'ended')) this.readAnew();
    return this.settle(change !== 'unchanged');
  }

  /** Takes what has been read as the whole file. */
  finish(): void {
    if (this.state === 'ended') return;
    this.state = 'ended';
    this.reader.end();
  }

  /** A recorded turn is followed into its gzip. */
  private read(): ReturnType<FileTail['read']> | 'compressed' {
    try {
      return this.tail.read();
    } catch (error) {
      const now = isRecordedTurn(this.path) ? currentPath(this.path) : this.path;
      if (now === this.path) throw error;
      this.path = now;
      return 'compressed';
    }
  }

  private readAnew(): 'grew' {
    this.reader = new TurnReader(this.options.analysis, this.onChange, this.path);
    this.tail = this.newTail();
    this.state = 'reading';
    this.progress = 0;
    this.onChange?.();
    return this.read() === 'compressed' ? this.readAnew() : 'grew';
  }

  private newTail(): FileTail {
    const push = (bytes: Uint8Array, share: number): void => {
      if (this.state !== 'ended') this.reader.push(bytes);
      this.options.onRead?.(share);
    };
    return new FileTail(this.path, push, this.options.sliceMs);
  }

  private settle(grew: boolean): boolean {
    const { follow = true, wait = false, quietMs = QUIET_MS } = this.options;
    const { reader } = this;
    if (grew) this.state = 'reading';
    if (this.progress !== null) this.progress = this.tail.progress;
    if (this.tail.progress !== null) return grew;
    const quiet = Date.now() - this.tail.modified > (reader.recorded ? RECORDER_GONE_MS : quietMs);
    if (this.state !== 'reading' || (follow && (!quiet || reader.isWholeTrace))) return grew;
    if (this.grows && reader.pause()) {
      this.state = 'paused';
      return true;
    }
    try {
      this.finish();
    } catch (error) {
      // A log that was just rotated, or whose server has had no request, has no turn yet.
      if (!wait || reader.count > 0) throw error;
    }
    return true;
  }
}
