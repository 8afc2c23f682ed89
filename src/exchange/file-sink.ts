/** A turn's file from its start to its end, and the events that tell windows of both. */
import { startHeartbeat } from '../storage/captures/heartbeat';
import { type Destination, TraceFile } from '../storage/captures/trace-file';
import type { EndRecord, TraceRecord } from '../trace/records';
import { notRecordedNote, type Sink } from './hook';

export type FileEvent =
  { type: 'turn-started' | 'turn-ended'; file: string } | { type: 'problem'; message: string };

/** Sees what is written, as it is written. */
export interface SinkWatcher {
  record(record: TraceRecord): void;
  frames(lines: Buffer): void;
}

export class FileSink implements Sink {
  /** The first records make the file, so that whoever is told of it finds them there. */
  private file?: TraceFile;
  private endHeartbeat?: () => Promise<void>;
  /** Why the file is missing, or not whole. */
  problem?: string;
  watcher?: SinkWatcher;

  constructor(
    private readonly out: Destination,
    private readonly onEvent: (event: FileEvent) => void,
  ) {}

  get isBegun(): boolean {
    return this.file !== undefined;
  }

  /** Absent unless all that was appended has been written. */
  get path(): string | undefined {
    return this.file?.failed ? undefined : this.file?.path;
  }

  append(...records: TraceRecord[]): void {
    for (const record of records) this.watcher?.record(record);
    if (this.file) return this.file.append(...records);
    const onProblem = (message: string): void => {
      this.problem ??= message;
      this.onEvent({ type: 'problem', message });
    };
    this.file = new TraceFile(this.out, records, onProblem);
    this.endHeartbeat = startHeartbeat(this.file, onProblem);
    this.announce('turn-started');
  }

  appendLines(lines: Buffer): void {
    this.watcher?.frames(lines);
    this.file?.appendLines(lines);
  }

  async flush(): Promise<void> {
    await this.file?.flush();
  }

  notRecorded(why: string): void {
    const note = notRecordedNote(why);
    this.append(note);
    this.onEvent({ type: 'problem', message: note.message });
  }

  async close(end: EndRecord): Promise<void> {
    this.append(end);
    await this.file?.close();
    await this.endHeartbeat?.();
    this.announce('turn-ended');
  }

  private announce(type: 'turn-started' | 'turn-ended'): void {
    const file = this.file?.path;
    if (file !== undefined) this.onEvent({ type, file });
  }
}
