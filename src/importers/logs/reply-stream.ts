/** A log's chunks and responses name no task, so a reply is held until its content fits one task alone. */
import { asCount, asObject, asString, type JsonObject } from '../../base/json';
import type { FrameRecord, RequestRecord } from '../../trace/records';
import { readFrame } from '../../apis/frames';
import { Reply } from '../../apis/reply';
import { fitting } from './loose-request';
import { latest, type Chunk, type LogTask } from './task';

/** Something that the task's tokens must hold: an ID, or a word of the text. */
interface ExpectedToken {
  value: number | string;
  line: number;
}

/** Outputs that agree for this long are told apart by their ends. */
const MAX_PROBES = 4000;

export class ReplyStream {
  task: LogTask | undefined;
  /** The request that was logged with it. */
  request: RequestRecord | undefined;
  ended = false;
  /** Another stream with no ID ran at the same time, so its chunks are a mixture. */
  tangled = false;
  total: number | undefined;
  private slot: number | undefined;
  private readonly held: Chunk[] = [];
  private readonly probes: ExpectedToken[] = [];
  private readonly fits = new Map<LogTask, { probe: number; token: number; offset: number }>();
  private entries: Chunk['entries'] = [];
  private readonly reply: Reply = new Reply({
    token: (token, count) => {
      this.entries.push(count === null ? token : { ...token, position: count - 1 });
    },
    total: (count) => {
      this.total = count;
    },
    record: () => undefined,
    request: () => undefined,
  });

  /** With `wholeOnly`, it is handed over only once it has ended. */
  constructor(
    candidates: readonly LogTask[],
    private readonly wholeOnly: boolean,
  ) {
    for (const task of candidates) this.fits.set(task, { probe: 0, token: 0, offset: 0 });
  }

  get candidates(): LogTask[] {
    return [...this.fits.keys()];
  }

  add(json: JsonObject, event: string | undefined, line: number): void {
    const frame: FrameRecord = { type: 'frame', event, json };
    this.entries = [];
    const before = this.reply.deltas.length;
    readFrame(this.reply, frame);
    const deltas = this.reply.deltas.slice(before);
    const result = asObject(json.__verbose) ?? (json.stop === true ? json : undefined);
    this.ended ||= this.reply.message.finishReason !== null;
    const text = deltas.map((delta) => delta.text).join('');
    const chunk = { frame, line, entries: this.entries, text, result, last: this.ended };
    if (this.task) {
      this.task.addChunk(chunk);
      return;
    }
    this.held.push(chunk);
    this.slot = asCount(result?.id_slot) ?? this.slot;
    if (this.probes.length > MAX_PROBES) return;
    for (const { id } of this.entries) if (id !== null) this.probes.push({ value: id, line });
    // A parser rewrites arguments, so only their plain words, which no escape starts, are sure to be the model's.
    for (const delta of deltas) {
      const words = delta.kind === 'arguments' ? /(?<![\\\w])(?!true|false|null)[a-z]{5,}/gi : /[a-z\d]+/gi;
      for (const [value] of delta.text.matchAll(words)) this.probes.push({ value, line });
    }
  }

  /** Hands the reply to its task if only one is left. True if it did. */
  settle(ofFork: boolean): boolean {
    if (this.task || this.tangled || (this.wholeOnly && !this.ended)) return false;
    for (const task of this.candidates) if (task.hasReply || !this.mayBe(task)) this.fits.delete(task);
    const [task, ...others] = ofFork && this.ended ? this.likeliest() : this.candidates;
    if (!task || others.length > 0) return false;
    // Where the log starts mid-turn, the true task may not have shown itself yet.
    if (task.at.launch === undefined && !this.ended && (this.fits.get(task)?.probe ?? 0) < 3) return false;
    this.handTo(task);
    return true;
  }

  handTo(task: LogTask): void {
    this.task = task;
    this.fits.clear();
    if (this.request) task.add(this.request);
    for (const chunk of this.held.splice(0)) task.addChunk(chunk);
  }

  private likeliest(): LogTask[] {
    return latest(this.request ? fitting(this.request, this.candidates) : this.candidates);
  }

  private mayBe(task: LogTask): boolean {
    const fit = this.fits.get(task);
    if (!fit || (this.slot !== undefined && task.slot !== undefined && this.slot !== task.slot)) return false;
    const released = task.at.release !== undefined;
    const count = task.tokens.length;
    const whole = task.tokens[0] !== undefined;
    if (
      this.ended &&
      this.total !== undefined &&
      count > 0 &&
      (count > this.total || (whole && count < this.total - 1))
    )
      return false;
    for (let probe = this.probes[fit.probe]; probe; probe = this.probes[++fit.probe]) {
      const { value } = probe;
      let found;
      if (typeof value === 'string') {
        found = task.text.indexOf(value, fit.offset);
        // A parser may repeat text, or give it in another order.
        if (found < 0) found = task.text.indexOf(value);
        else fit.offset = found;
      } else {
        for (found = fit.token; found < count && task.tokens[found]?.id !== value;) found++;
        if (found < count) fit.token = found + 1;
        else found = -1;
      }
      if (found >= 0) continue;
      // A chunk can be logged before its token, but not before the token after that.
      if (!released && (task.at.token ?? 0) < probe.line) return true;
      if (count > 0 && !this.isLostIn(task, fit.probe)) return false;
    }
    return true;
  }

  /** A task with lines missing may lack a probe and still be the one. */
  private isLostIn(task: LogTask, probe: number): boolean {
    return task.tokens[0] === undefined ? probe < 8 : task.tokens.includes(undefined);
  }
}

export function completionId(json: JsonObject): string | undefined {
  return json.choices === undefined ? undefined : asString(json.id);
}
