/** A turn's file from its start to its end, and the events that tell windows of both. */
import { startHeartbeat } from '../../storage/captures/heartbeat';
import { type Destination, TraceFile } from '../../storage/captures/trace-file';
import type { EndRecord, TraceRecord } from '../../trace/records';
import type { ProxyEvent } from '../control/protocol';

export class TurnWriter {
  readonly file: TraceFile;
  readonly closed: Promise<void>;
  /** Some of the turn went past the recording. */
  incomplete = false;
  private readonly endHeartbeat: () => Promise<void>;
  private onClosed = (): void => undefined;

  constructor(
    out: Destination,
    opening: TraceRecord[],
    private readonly onEvent: (event: ProxyEvent) => void,
  ) {
    const onProblem = (message: string): void => onEvent({ type: 'problem', message });
    this.file = new TraceFile(out, opening, onProblem);
    this.endHeartbeat = startHeartbeat(this.file, onProblem);
    this.closed = new Promise((resolve) => (this.onClosed = resolve));
    this.announce('turn-started');
  }

  /** `why` is the start of a sentence. */
  notRecorded(why: string): void {
    const message = `${why}, so it was passed on as it came and not recorded.`;
    this.incomplete = true;
    this.file.append({ type: 'note', code: 'not-recorded', message });
    this.onEvent({ type: 'problem', message });
  }

  async close(end: EndRecord): Promise<void> {
    this.file.append(end);
    await this.file.close();
    await this.endHeartbeat();
    this.announce('turn-ended');
    this.onClosed();
  }

  private announce(type: 'turn-started' | 'turn-ended'): void {
    if (this.file.path !== undefined) this.onEvent({ type, file: this.file.path });
  }
}
