/** What the lines of both servers' logs come to: tasks that start, emit tokens and end. */
import type { Piece } from '../../trace/piece';
import { badLineNote } from '../../trace/reader';
import type { GrammarTrigger, ServerRecord } from '../../trace/records';
import type { TurnSink } from '../importer';
import type { LogEntry } from './entries';
import { Parameters } from './parameters';
import { printedPiece, refusedToken } from './piece-text';
import type { LogTask } from './task';
import { Tasks } from './tasks';
import { Traffic } from './traffic';
import { Warnings } from './warnings';

const TRIGGERED = /^Grammar triggered on (?:token (\d{1,9}) \(`(.*)`\)|regex: '(.*)')/s;
/** A token is logged within a few lines of its sampling. */
const SAMPLING_LINES = 40;

export class ServerLog {
  readonly tasks: Tasks;
  readonly traffic: Traffic;
  readonly parameters = new Parameters();
  readonly warnings = new Warnings();
  hasTokens = false;
  /** One thread samples a token and logs it, so these belong to the next token's line. */
  private refusal: { id: number; piece: Piece; line: number; alone: boolean } | undefined;
  private trigger: GrammarTrigger | undefined;
  private unplacedRefusals = 0;

  constructor(sink: TurnSink) {
    this.tasks = new Tasks(sink);
    this.traffic = new Traffic(this.tasks);
  }

  get hasRefusals(): boolean {
    return this.unplacedRefusals > 0;
  }

  describe(facts: Partial<ServerRecord>): void {
    this.tasks.server = { ...this.tasks.server, ...facts };
  }

  /** The build is the first thing that a server logs, and a new server numbers its tasks anew. */
  restart(build: string, line: number): void {
    this.traffic.finish(line);
    this.parameters.clear();
    this.tasks.pieces.clear();
    this.tasks.server = { type: 'server', flavor: 'unknown', build };
  }

  task(id: number, { slot, time }: Pick<LogEntry, 'slot' | 'time'>): LogTask {
    const task = this.tasks.find(id) ?? this.tasks.create(id);
    task.slot = slot ?? task.slot;
    task.started ??= time;
    return task;
  }

  /** A task that is posted or launched under a finished one's ID belongs to a new server. */
  fresh(id: number, entry: Pick<LogEntry, 'slot' | 'time' | 'line'>): LogTask {
    if (this.tasks.find(id)?.at.token !== undefined) this.traffic.finish(entry.line);
    return this.task(id, entry);
  }

  claimParameters(task: LogTask): void {
    const records = this.parameters.claim();
    if (records === null) task.unclear.add('grammar');
    for (const record of records ?? []) task.add(record);
  }

  token(task: LogTask, count: number, id: number, text: string | undefined, { line, time }: LogEntry): void {
    const { refusal, trigger } = this;
    this.refusal = this.trigger = undefined;
    this.hasTokens = true;
    const running = (task.at.token ?? task.at.launch ?? Infinity) < (refusal?.line ?? 0);
    const placed = refusal?.alone && running && refusal.id !== id && line - refusal.line < SAMPLING_LINES;
    if (placed) this.unplacedRefusals--;
    const token = {
      id,
      piece: text === undefined ? undefined : printedPiece(text),
      t:
        time === undefined || task.started === undefined
          ? undefined
          : Math.round((time - task.started) * 1e3) / 1e3,
      refused: placed ? { id: refusal.id, piece: refusal.piece } : undefined,
    };
    if (trigger) task.addTrigger(trigger);
    if (!task.addToken(count, token, line)) this.damaged(line, 'its token is out of order');
  }

  damaged(line: number, why: string): void {
    this.tasks.note(badLineNote(line, why));
  }

  /** The sampler's lines, which both servers have. False for any other. */
  readSampling({ text, line }: LogEntry): boolean {
    const refused = refusedToken(text);
    const [fired, id, piece = '', word = ''] = TRIGGERED.exec(text) ?? [];
    if (refused) {
      this.refusal = { ...refused, line, alone: this.refusal === undefined };
      this.unplacedRefusals++;
    } else if (fired) {
      this.trigger =
        id === undefined ? { kind: 'word', value: word } : { kind: 'token', value: piece, token: Number(id) };
    }
    return Boolean(refused ?? fired);
  }

  /** Gives the warnings since the last time a turn of their own. False if there is nothing to say. */
  sumUp(evenIfQuiet = false): boolean {
    const { failures } = this.traffic;
    const summary = this.warnings.take(failures.count, this.hasTokens);
    failures.count = 0;
    const { model, build } = this.tasks.server;
    const showsServer = summary.requests > 0 || (model ?? build) !== undefined;
    if (summary.warnings.length === 0 && !(evenIfQuiet && showsServer)) return false;
    this.tasks.sumUp(summary);
    return true;
  }

  end(line: number): void {
    this.warnings.end();
    this.traffic.finish(line);
    if (this.unplacedRefusals === 0) return;
    const message = `The grammar refused a sampled token ${this.unplacedRefusals === 1 ? 'once' : `${this.unplacedRefusals} times`} at a place that the log does not show. A "Resampling because" line counts only just before its token's line.`;
    this.tasks.note({ type: 'note', code: 'resampling-unplaced', message });
  }
}
