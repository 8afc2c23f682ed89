/** Gives a log's requests, chunks, responses and errors, none of which names a task, to their tasks. */
import { asObject, asString, isObject, parseJson, type JsonObject } from '../../base/json';
import { badLineNote } from '../../trace/reader';
import type { RequestRecord } from '../../trace/records';
import { requestRecord } from '../../apis/request';
import { isReplyFrame } from '../../apis/frames';
import { Failures } from './failures';
import { fitting, LooseRequest, settleRequests } from './loose-request';
import { completionId, ReplyStream } from './reply-stream';
import { latest, type LogTask } from './task';
import type { Tasks } from './tasks';

const GENERATING_PATH = /\/(?:completions?|messages|responses|infill|chat)$/;
/** How long a finished task waits for its request and reply. */
const WAIT = { lines: 20_000, tasks: 64 };

function errorOf(json: JsonObject): string | undefined {
  return asString(json.error) ?? asString(asObject(json.error)?.message);
}

export class Traffic {
  readonly failures: Failures;
  private readonly streams = new Map<string | symbol, ReplyStream>();
  private requests: LooseRequest[] = [];
  private hasChunks = false;

  constructor(private readonly tasks: Tasks) {
    this.failures = new Failures(tasks);
  }

  /** One or more server-sent events. */
  chunk(text: string, line: number): void {
    this.hasChunks = true;
    let event: string | undefined;
    for (const row of text.split('\n')) {
      if (row.startsWith('event: ')) event = row.slice('event: '.length);
      if (!/^(?:data|error): (?!\[DONE\])/.test(row)) continue;
      const json = parseJson(row.slice(row.indexOf(' ')));
      if (!isObject(json)) this.tasks.note(badLineNote(line, 'its chunk is not JSON'));
      else if (row.startsWith('error') || event === 'error')
        this.failures.addStreamed(errorOf({ error: json.error ?? json }) ?? row, line);
      else if (errorOf(json) !== undefined) this.failures.addStreamed(errorOf(json) ?? '', line);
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
      if (request ?? path) this.failures.add(error, line, request);
    } else if (reply && isReplyFrame(reply)) {
      const stream = new ReplyStream(
        this.unanswered().filter(({ streams }) => !streams),
        true,
      );
      stream.request = request;
      stream.add(reply, undefined, line);
      this.streams.set(Symbol(), stream);
    } else if (request && !reply && (parsed?.stream === true || response === undefined)) {
      this.requests.push(new LooseRequest(request, line, this.askers(request, parsed?.stream === true)));
    }
    this.settle(line);
  }

  abort(message: string, line: number): void {
    this.failures.abort(message, line);
    this.finish(line);
  }

  /** Hands over what has become certain, and closes the tasks that have all that they will get. */
  settle(line: number, withRequests = true): void {
    const streams = [...this.streams];
    while (streams.filter(([, stream]) => stream.settle(this.isFork)).length > 0);
    if (!withRequests) return;
    this.failures.expire(line);
    this.requests = settleRequests(this.requests);
    const over = this.tasks.where(({ at }) => (at.release ?? at.removal) !== undefined);
    over.forEach((task, rank) => {
      if (task.replyEnded || (task.cancelled && task.error !== undefined && task.hasReply)) task.end();
      const waited = line - (task.at.release ?? task.at.removal ?? line) > WAIT.lines;
      const wanted = this.requests.some(({ candidates }) => candidates.includes(task));
      const idle = !task.hasRun && !task.isTurn;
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
    this.failures.expire(Infinity);
    this.settle(line);
    for (const task of this.tasks.open) this.retire(task);
    for (const [key, stream] of this.streams) this.drop(key, stream);
    this.requests = [];
    this.hasChunks = false;
  }

  /** A reply that fits no task is a turn by itself, as in a log that was filtered or cut. */
  private drop(key: string | symbol, stream: ReplyStream): void {
    this.streams.delete(key);
    if (stream.task || stream.tangled || stream.candidates.length > 0) return;
    const task = this.tasks.create();
    stream.handTo(task);
    this.tasks.retire(task);
  }

  private retire(task: LogTask): void {
    if (this.requests.some(({ candidates }) => candidates.includes(task))) task.unclear.add('request');
    for (const stream of this.streams.values())
      if (stream.candidates.includes(task)) task.unclear.add('reply');
    this.tasks.retire(task);
    this.requests = this.requests.filter(({ candidates }) =>
      candidates.some((one) => this.tasks.open.has(one)),
    );
  }

  /** The tasks that a request which is logged now, with no response, may belong to. */
  private askers(request: RequestRecord, streamed: boolean): LogTask[] {
    const tasks = this.tasks.where((task) => task.hasRun && !task.hasRequest);
    if (!this.isFork) return tasks.filter(({ at }) => at.removal === undefined || !streamed);
    // The builds that log chunks log a request after its stream, and the others as it starts.
    const due = tasks.filter(({ at, cancelled }) => !this.hasChunks || at.release !== undefined || cancelled);
    return latest(fitting(request, due));
  }

  private get isFork(): boolean {
    return this.tasks.server.flavor === 'fork';
  }

  private unanswered(): LogTask[] {
    return this.tasks.where((task) => task.hasRun && !task.hasReply && task.error === undefined);
  }

  private streamOf(json: JsonObject): ReplyStream {
    const id = completionId(json);
    const type = asString(json.type);
    const key =
      id ?? (type === undefined ? 'completion' : type.startsWith('response') ? 'responses' : 'messages');
    const known = this.streams.get(key);
    const opens =
      // The fork does not number the chunks of `/completion`.
      (key === 'completion' && known?.ended === true) ||
      type === 'message_start' ||
      type === 'response.created' ||
      (json.tokens_predicted === 1 && json.stop === false);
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
