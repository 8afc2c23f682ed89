/** Gives a log's errors to the tasks that failed. */
import type { RequestRecord } from '../../trace/records';
import { errorKind, type ErrorKind } from '../../apis/error-kinds';
import { quotedOutput } from '../../apis/quoted-output';
import type { ErrorLine } from './error-lines';
import type { LogTask } from './task';
import type { Tasks } from './tasks';

/** Errors that come of what the model wrote, and so belong to a task that ran. */
const OF_OUTPUT = /parse input|Invalid diff|unparsed|does not match|grammar stack|type_error\.316/;
/** The kinds in which one failure is told, as it passes from one part of a program to the next. */
const FAMILIES: readonly (readonly ErrorKind[])[] = [
  ['gave-up', 'stream-parser', 'refused-call', 'wrong-arguments', 'no-such-tool', 'no-call'],
  ['schema', 'grammar'],
  ['unknown-architecture', 'bad-model-file', 'out-of-memory', 'back-end', 'model-load', 'crash'],
];
const NEARBY_LINES = 200;
const CANCEL_LINES = 5000;

export class Failures {
  /** How many errors the log has told of. */
  count = 0;
  private lastError: { task: LogTask; line: number } | undefined;
  /** Errors that ended a stream. The server cancels that stream's task next, and so names it. */
  private streamed: { message: string; line: number; likeliest: LogTask | undefined }[] = [];
  private pasted: { task: LogTask; line: number; kind: ErrorKind | undefined; quoted?: string } | undefined;

  constructor(private readonly tasks: Tasks) {}

  /** Gives the task that failed, unless this error only repeats the last. */
  add(message: string, line: number, request?: RequestRecord, owner?: LogTask): LogTask | undefined {
    const { lastError } = this;
    this.count++;
    const near = lastError && line - lastError.line < NEARBY_LINES ? lastError.task : undefined;
    // The parser's warning comes just before the error that it throws.
    const same =
      near?.error === message || (near?.error?.startsWith('unparsed') && message.includes('does not match'));
    const again = near && same && !(request && near.hasRequest) ? near : undefined;
    const task = owner ?? again ?? this.culprit(message, line) ?? this.tasks.create();
    if (request && !task.hasRequest) task.add(request);
    const isNew = task.error !== message;
    task.fail(message);
    if (!task.hasRun) task.release(line);
    this.lastError = { task, line };
    return isNew && task !== again ? task : undefined;
  }

  /** A traceback, or a retry, tells of one failure on several lines. Gives the task, if it is a new one. */
  addPasted({ message, fatal = false }: ErrorLine, line: number): LogTask | undefined {
    const last = this.pasted;
    const kind = errorKind(message);
    const quoted = quotedOutput(message)?.text.trim();
    const agree = (a: string | undefined, b: string | undefined): boolean => !a || !b || a === b;
    const isAlike =
      agree(kind, last?.kind) ||
      FAMILIES.some((family) => [kind, last?.kind].every((one) => one && family.includes(one)));
    // A crash may come after any error, and after a long dump of stacks.
    const isNear = last && line - last.line < NEARBY_LINES;
    const follows = kind === 'crash' ? Boolean(isNear) || last?.task.crashed : isNear && isAlike;
    if (last && follows && agree(quoted, last.quoted)) {
      this.add(message, line, undefined, last.task);
      last.task.crashed ||= fatal;
      this.pasted = { task: last.task, line, kind: kind ?? last.kind, quoted: quoted ?? last.quoted };
      return undefined;
    }
    const task = this.add(message, line);
    if (task) task.crashed = fatal;
    this.pasted = task && { task, line, kind, quoted };
    return task;
  }

  addStreamed(message: string, line: number): void {
    const known = this.lastError?.task.error === message && line - this.lastError.line < NEARBY_LINES;
    if (!known) this.streamed.push({ message, line, likeliest: this.culprit(message, line) });
  }

  cancel(task: LogTask): void {
    task.cancelled = true;
    const [first] = this.streamed;
    if (!first || task.error !== undefined || this.streamed.some(({ message }) => message !== first.message))
      return;
    this.streamed.shift();
    task.fail(first.message);
  }

  /** Stops waiting for cancellations that should have come by this line. */
  expire(line: number): void {
    const stale = this.streamed.filter((error) => line - error.line > CANCEL_LINES);
    this.streamed = this.streamed.slice(stale.length);
    for (const { message, line: at, likeliest } of stale)
      this.add(message, at, undefined, likeliest ?? this.tasks.create());
  }

  /** The process died, and took every running task with it. */
  abort(message: string, line: number): void {
    const running = this.tasks.where((task) => task.hasRun && task.at.release === undefined);
    const shown = running.filter((task) => task.isTurn);
    const culprit = this.culprit(message, line);
    for (const task of shown.length > 0 ? shown : [culprit ?? this.tasks.create()]) {
      task.fail(message);
      task.crashed = true;
      if (shown.length < 2) continue;
      const text = `${shown.length} turns were running when the server died, and the log does not say which one caused it.`;
      task.add({ type: 'note', code: 'shared-abort', message: text });
    }
  }

  private culprit(message: string, line: number): LogTask | undefined {
    if (!OF_OUTPUT.test(message)) return undefined;
    const quoted = quotedOutput(message)?.text.trim().slice(0, 200) ?? '';
    const [task, ...others] = this.tasks.where(
      (one) =>
        (one.hasRun || one.isTurn) &&
        !one.replyEnded &&
        line - (one.at.release ?? line) < NEARBY_LINES &&
        (one.text === '' ? one.error === undefined : one.text.includes(quoted.replace(/\P{ASCII}.*/su, ''))),
    );
    return others.length === 0 ? task : undefined;
  }
}
