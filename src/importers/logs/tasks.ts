/** The tasks that a log has open, and the turns that they become. */
import {
  header,
  type LogRecord,
  type NoteRecord,
  type ServerRecord,
  type TraceRecord,
} from '../../trace/records';
import { MAX_EARLY_NOTES, type TurnSink } from '../importer';
import { LogTask } from './task';

export class Tasks {
  server: ServerRecord = { type: 'server', flavor: 'unknown' };
  /** The text of end tokens, which recent builds log as empty. */
  readonly pieces = new Map<number, string>();
  readonly open = new Set<LogTask>();
  turnCount = 0;
  private readonly byId = new Map<number, LogTask>();
  private readonly earlyNotes: NoteRecord[] = [];

  constructor(private readonly sink: TurnSink) {}

  find(id: number | undefined): LogTask | undefined {
    return id === undefined ? undefined : this.byId.get(id);
  }

  /** With no ID, it stands for a request that never reached a slot. */
  create(id?: number): LogTask {
    const task = new LogTask(({ at }) =>
      this.beginTurn(id === undefined ? undefined : `Task ${id}`, at.token !== undefined),
    );
    if (id !== undefined) this.byId.set(id, task);
    this.open.add(task);
    return task;
  }

  where(test: (task: LogTask) => boolean): LogTask[] {
    return [...this.open].filter(test);
  }

  /** A note on the file goes to the latest turn, or waits for the first. */
  note(note: NoteRecord): void {
    if (this.turnCount > 0) this.sink(this.turnCount - 1, note);
    else if (this.earlyNotes.length < MAX_EARLY_NOTES) this.earlyNotes.push(note);
  }

  /** For another reader, whose turns follow these. */
  laterTurns(): TurnSink {
    const first = this.turnCount;
    return (turn, record) => {
      this.turnCount = Math.max(this.turnCount, first + turn + 1);
      this.sink(first + turn, record);
    };
  }

  retire(task: LogTask): void {
    const { unclear } = task;
    if (task.hasRequest) unclear.delete('request');
    if (task.hasReply) unclear.delete('reply');
    if (task.grammar ?? task.settings.grammar !== undefined) unclear.delete('grammar');
    for (const part of unclear) {
      const message = `The log does not show which ${part} is this turn's, because others ran beside it, so it is left unknown. Send the request alone to get it.`;
      task.add({ type: 'note', code: `${part}-ambiguous`, message });
    }
    task.end();
    this.open.delete(task);
    for (const [id, known] of this.byId) if (known === task) this.byId.delete(id);
  }

  sumUp(summary: LogRecord): void {
    const write = this.beginTurn(undefined, false);
    write(summary);
    write({ type: 'end', reason: 'complete' });
  }

  private beginTurn(label: string | undefined, hasTokens: boolean): (record: TraceRecord) => void {
    const turn = this.turnCount++;
    const write = (record: TraceRecord): void => this.sink(turn, record);
    write(header('import', label === undefined ? {} : { label }));
    // An excerpt may be of either build, whose tokens are judged differently.
    const isSure = !hasTokens || (this.server.model ?? this.server.build) !== undefined;
    if (this.server.flavor !== 'unknown' && isSure) write(this.server);
    for (const [id, piece] of this.pieces) write({ type: 'piece', id, piece });
    this.earlyNotes.splice(0).forEach(write);
    return write;
  }
}
