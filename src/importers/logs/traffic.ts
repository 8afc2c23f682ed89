/** Gives a log's requests, chunks, responses and errors, none of which names a task, to their tasks. */
import { asObject, asString, isObject, parseJson, type JsonObject } from '../../trace/json';
import { badLineNote } from '../../trace/reader';
import type { RequestRecord } from '../../trace/records';
import { requestRecord } from '../../trace/request';
import { isReplyFrame } from '../../wire/frames';
import { quotedOutput } from '../../wire/quoted-output';
import { LooseRequest, settleRequests } from './loose-request';
import { completionId, ReplyStream } from './reply-stream';
import type { Task } from './task';
import type { Tasks } from './tasks';

const GENERATING_PATH = /\/(?:completions?|messages|responses|infill|chat)$/;
/** Errors that come of what the model wrote, and so belong to a task that ran. */
const OF_OUTPUT = /parse input|Invalid diff|unparsed|does not match|grammar stack|type_error\.316/;
/** How long a finished task waits for its request and reply. */
const WAIT = { lines: 20_000, tasks: 64 };
const NEARBY_LINES = 200;

function errorOf(json: JsonObject): string | undefined {
  return asString(json.error) ?? asString(asObject(json.error)?.message);
}

export class Traffic {
  private readonly streams = new Map<string | symbol, ReplyStream>();
  private requests: LooseRequest[] = [];
  private lastError: { task: Task; line: number } | undefined;

  constructor(private readonly tasks: Tasks) {}

  /** One or more server-sent events. */
  chunk(text: string, line: number): void {
    let event: string | undefined;
    for (const row of text.split('\n')) {
      if (row.startsWith('event: ')) event = row.slice('event: '.length);
      if (!/^(?:data|error): (?!\[DONE\])/.test(row)) continue;
      const json = parseJson(row.slice(row.indexOf(' ')));
      if (!isObject(json)) this.tasks.note(badLineNote(line, 'its chunk is not JSON'));
      else if (row.startsWith('error') || event === 'error')
        this.error(errorOf({ error: json.error ?? json }) ?? row, line);
      else if (errorOf(json) !== undefined) this.error(errorOf(json) ?? '', line);
      else if (isReplyFrame(json)) this.streamOf(json).add(json, event, line);
    }
    this.settle(line, false);
  }

  /** `body` or `response` is missing where the log does not show that the two belong together. */
  exchange(
    path: string | undefined,
    body: string | undefined,
    response: string | undefined,
    line: number,
  ): void {
    if (path !== undefined && !GENERATING_PATH.test(path)) return;
    const parsed = asObject(parseJson(body ?? ''));
    const reply = asObject(parseJson(response ?? ''));
    if ((body?.trim() && !parsed && !reply) || (response?.trim().startsWith('{') && !reply))
      this.tasks.note(badLineNote(line, 'its request or response is not JSON'));
    const asks = (parsed?.messages ?? parsed?.prompt ?? parsed?.input) !== undefined;
    const request = asks ? { ...requestRecord(body ?? '', parsed), ...(path && { path }) } : undefined;
    const error = reply && errorOf(reply);
    if (error !== undefined) {
      if (request ?? path) this.error(error, line, request);
    } else if (reply && isReplyFrame(reply)) {
      const stream = new ReplyStream(this.unanswered(), true);
      stream.request = request;
      stream.add(reply, undefined, line);
      this.streams.set(Symbol(), stream);
    } else if (request && !reply && (parsed?.stream === true || response === undefined)) {
      const late = this.tasks.server.flavor === 'fork';
      const mayBe = ({ at, cancelled }: Task): boolean =>
        late ? at.release !== undefined || cancelled : at.removal === undefined || parsed?.stream !== true;
      const candidates = this.tasks.where((task) => this.hasRun(task) && !task.hasRequest && mayBe(task));
      this.requests.push(new LooseRequest(request, line, candidates));
    }
    this.settle(line);
  }

  /** Gives the task that failed, unless it was known to have failed so. */
  error(message: string, line: number, request?: RequestRecord, owner?: Task): Task | undefined {
    const { lastError } = this;
    const near = lastError && line - lastError.line < NEARBY_LINES ? lastError.task : undefined;
    const again = near?.error === message && !(request && near.hasRequest) ? near : undefined;
    const task = owner ?? again ?? this.culprit(message, line) ?? this.tasks.create();
    if (request && !task.hasRequest) task.add(request);
    const isNew = task.error !== message;
    task.fail(message);
    if (!this.hasRun(task)) task.release(line);
    this.lastError = { task, line };
    if (this.tasks.open.size > 2 * WAIT.tasks) this.settle(line);
    return isNew ? task : undefined;
  }

  /** The process died, and took every running task with it. */
  abort(message: string, line: number): void {
    const running = this.tasks.where((task) => this.hasRun(task) && task.at.release === undefined);
    const shown = running.filter((task) => task.isTurn);
    const culprit = this.culprit(message, line);
    for (const task of shown.length > 0 ? shown : [culprit ?? this.tasks.create()]) {
      task.fail(message);
      if (shown.length < 2) continue;
      const text = `${shown.length} turns were running when the server died, and the log does not say which one caused it.`;
      task.add({ type: 'note', code: 'shared-abort', message: text });
    }
    this.finish(line);
  }

  /** Hands over what has become certain, and closes the tasks that have all that they will get. */
  settle(line: number, withRequests = true): void {
    const streams = [...this.streams];
    while (streams.filter(([, stream]) => stream.settle()).length > 0);
    if (!withRequests) return;
    this.requests = settleRequests(this.requests);
    const over = this.tasks.where(({ at }) => (at.release ?? at.removal) !== undefined);
    over.forEach((task, rank) => {
      if (task.replyEnded) task.end();
      const waited = line - (task.at.release ?? task.at.removal ?? line) > WAIT.lines;
      const wanted = this.requests.some(({ candidates }) => candidates.includes(task));
      const idle = !this.hasRun(task) && !task.isTurn;
      if ((task.ended && task.hasRequest) || idle || (waited && !wanted) || over.length - rank > WAIT.tasks)
        this.retire(task);
    });
    for (const [key, stream] of streams) {
      const owners = stream.task ? [stream.task] : stream.candidates;
      if (owners.some((task) => this.tasks.open.has(task)) || (owners.length === 0 && !stream.ended))
        continue;
      this.drop(key, stream);
    }
  }

  /** The log is over, or its server is. */
  finish(line: number): void {
    this.settle(line);
    for (const task of this.tasks.open) this.retire(task);
    for (const [key, stream] of this.streams) this.drop(key, stream);
    this.requests = [];
  }

  /** A reply that fits no task is a turn by itself, as in a log that was filtered or cut. */
  private drop(key: string | symbol, stream: ReplyStream): void {
    this.streams.delete(key);
    if (stream.task || stream.tangled || stream.candidates.length > 0) return;
    const task = this.tasks.create();
    stream.handTo(task);
    this.tasks.retire(task);
  }

  private retire(task: Task): void {
    if (this.requests.some(({ candidates }) => candidates.includes(task))) task.unclear.add('request');
    for (const stream of this.streams.values())
      if (stream.candidates.includes(task)) task.unclear.add('reply');
    this.tasks.retire(task);
    this.requests = this.requests.filter(({ candidates }) =>
      candidates.some((one) => this.tasks.open.has(one)),
    );
  }

  private hasRun({ at }: Task): boolean {
    return (at.launch ?? at.token) !== undefined;
  }

  private unanswered(): Task[] {
    return this.tasks.where((task) => this.hasRun(task) && !task.hasReply && task.error === undefined);
  }

  private culprit(message: string, line: number): Task | undefined {
    if (!OF_OUTPUT.test(message)) return undefined;
    const quoted = quotedOutput(message)?.text.trim().slice(0, 200) ?? '';
    const [task, ...others] = this.tasks.where(
      (one) =>
        (this.hasRun(one) || one.isTurn) &&
        !one.replyEnded &&
        line - (one.at.release ?? line) < NEARBY_LINES &&
        (one.text === '' ? one.error === undefined : one.text.includes(quoted.replace(/\P{ASCII}.*/su, ''))),
    );
    return others.length === 0 ? task : undefined;
  }

  private streamOf(json: JsonObject): ReplyStream {
    const id = completionId(json);
    const type = asString(json.type);
    const key =
      id ?? (type === undefined ? 'completion' : type.startsWith('response') ? 'responses' : 'messages');
    const opens =
      type === 'message_start' ||
      type === 'response.created' ||
      (json.tokens_predicted === 1 && json.stop === false);
    const known = this.streams.get(key);
    if (known && !(id === undefined && opens)) return known;
    const running = this.unanswered().filter(({ at }) => at.removal === undefined);
    const stream = new ReplyStream(running, id === undefined);
    if (known) {
      const overlaps = known.candidates.some(({ at }) => (at.removal ?? at.release) === undefined);
      stream.tangled = known.tangled = (known.tangled || !known.ended) && overlaps;
      this.streams.set(Symbol(), known);
    }
    this.streams.set(key, stream);
    return stream;
  }
}
