/** Passes a reply's text on as it comes, and holds its calls, what may be one, and its end. */
import { readFrame } from '../../../apis/frames';
import { Reply } from '../../../apis/reply';
import type { EventRole } from '../../../apis/writer';
import { MAX_REPLY_BYTES } from '../../../backends/limits';
import { asObject, asString, type JsonObject } from '../../../base/json';
import type { ToolSchemas } from '../../../dialects/types';
import type { Ending, Receiver, ReplyHead } from '../../../exchange/hook';
import { streamFormat } from '../../../exchange/recording/frames';
import type { FrameRecord } from '../../../trace/records';
import type { AgentLine, SentText } from './agent-line';
import { CallWatch } from './call-watch';
import { EventSplitter, frameOf, type RawEvent } from './events';

interface HeldEvent extends RawEvent {
  /** The lengths of the reply's texts once this event is read. */
  reasoning: number;
  content: number;
  closes: boolean;
  isError?: boolean;
}

const ignore = (): undefined => undefined;

export class HeldReply implements Receiver {
  /** The reply as the agent would have got it. */
  readonly heard: Reply;
  id?: string;
  reply?: ReplyHead;
  /** It holds something that could not be written again, so all of it is passed on as it comes. */
  isForeign = false;
  private length?: number | null;
  private splitter?: EventSplitter;
  private held: HeldEvent[] = [];
  private body: Buffer[] = [];
  private heldBytes = 0;
  /** A call or the end has come, and holds back all that follows. */
  private isBlocked = false;
  private hasDone = false;
  private hasAnswer = false;
  private passed = { reasoning: 0, content: 0 };
  private ending: Ending = { reason: 'stopped' };
  private readonly watches?: Record<keyof SentText, CallWatch>;

  /** With no `tools`, no text can be a call. */
  constructor(
    private readonly line: AgentLine,
    request: JsonObject,
    tools: ToolSchemas | null,
  ) {
    this.heard = new Reply({ token: ignore, total: ignore, record: ignore, request: () => request });
    if (tools) this.watches = { reasoning: new CallWatch(tools, false), content: new CallWatch(tools, true) };
  }

  /** What the agent has had already. */
  get sent(): SentText {
    const { reasoning, content } = this.heard.message;
    return {
      reasoning: reasoning.slice(0, this.passed.reasoning),
      content: content.slice(0, this.passed.content),
    };
  }

  get hasPassedAny(): boolean {
    return this.isForeign || this.passed.reasoning + this.passed.content > 0;
  }

  head(reply: ReplyHead, length?: number | null): void {
    [this.reply, this.length] = [reply, length];
    const format = reply.statusCode === 200 ? streamFormat(reply.headers) : undefined;
    if (format === undefined) return;
    this.splitter = new EventSplitter(format);
    this.line.beginStream(reply);
    if (!this.line.streamed) this.letThrough();
  }

  data(bytes: Buffer): void {
    if (this.isForeign) return this.line.pass(bytes);
    this.heldBytes += bytes.length;
    if (this.splitter) this.take(this.splitter.push(bytes));
    else this.body.push(bytes);
    if (this.heldBytes > MAX_REPLY_BYTES) this.letThrough();
  }

  end(ending: Ending): void {
    this.ending = ending;
    if (this.isForeign) return;
    const unfinished = this.splitter?.end();
    if (unfinished) this.take(ending.reason === 'complete' ? unfinished : []);
    else if (this.read(frameOf(Buffer.concat(this.body).toString())) === 'foreign') this.letThrough();
  }

  /** From now on nothing is held. */
  letThrough(): void {
    if (this.isForeign) return;
    this.isForeign = true;
    this.line.stopKeepingAlive();
    const unread = (this.splitter?.end() ?? []).map((event) => ({ ...event, ...this.passed, closes: false }));
    this.held.push(...unread);
    this.passAll();
  }

  /** Gives the agent the rest as it came. A reply that was cut loses what is held, so that no part of a call arrives; then this gives false. */
  release(): boolean {
    const isWhole = this.isForeign || this.isWhole();
    const errors = this.held.filter(({ isError }) => isError);
    if (!isWhole) this.held = errors.map((event) => ({ ...event, ...this.passed }));
    if (!this.isForeign && (isWhole || errors.length > 0)) this.passAll();
    const looksWhole = !isWhole && errors.length === 0 && this.ending.reason === 'complete';
    this.line.end(looksWhole ? { reason: 'server-lost' } : this.ending);
    return isWhole;
  }

  /** An agent may run a call at once and then repeat a request that failed, so calls go only with a stream that ends well. */
  private isWhole(): boolean {
    const { message, errors } = this.heard;
    const isComplete = this.ending.reason === 'complete';
    if (message.calls.length === 0) return isComplete || message.finishReason !== null;
    if (this.splitter === undefined) return isComplete;
    return isComplete && errors.length === 0 && (message.finishReason !== null || this.hasDone);
  }

  private passAll(): void {
    if (this.splitter) this.pass(this.held.length);
    else if (this.reply) this.line.passBody(this.reply, this.length, Buffer.concat(this.body.splice(0)));
  }

  private read(frame: FrameRecord): EventRole {
    const { heard } = this;
    const json = asObject(frame.json);
    const known = heard.deltas.length;
    try {
      readFrame(heard, frame);
    } catch {
      // It is past a limit.
      return 'foreign';
    }
    for (const { kind, text } of heard.deltas.slice(known)) {
      if (kind === 'reasoning' || kind === 'content') this.watches?.[kind].add(text);
      this.hasAnswer ||= kind === 'content' && text.trim() !== '';
    }
    const { calls, finishReason } = heard.message;
    this.hasDone ||= frame.text?.trim() === '[DONE]';
    this.isBlocked ||= calls.length > 0 || finishReason !== null || heard.errors.length > 0 || this.hasDone;
    this.id ??= asString(json?.id ?? asObject(json?.message)?.id);
    return json ? this.line.writer.study(json) : 'plain';
  }

  private take(events: readonly RawEvent[]): void {
    const { message, errors } = this.heard;
    let isForeign = false;
    let free = 0;
    for (const event of events) {
      const knownErrors = errors.length;
      const role = event.frame ? this.read(event.frame) : 'plain';
      isForeign ||= role === 'foreign';
      const lengths = { reasoning: message.reasoning.length, content: message.content.length };
      this.held.push({
        ...event,
        ...lengths,
        closes: role === 'closes',
        isError: errors.length > knownErrors,
      });
      if (!this.isBlocked) free = this.countFree();
    }
    if (isForeign) this.letThrough();
    else this.pass(free);
  }

  /** An event that closes a part waits for more text, since a mend may have to add to that part. */
  private countFree(): number {
    const safe = {
      // Reasoning that an answer follows did not end in a call.
      reasoning: (this.hasAnswer ? undefined : this.watches?.reasoning.safeLength) ?? Infinity,
      content: this.watches?.content.safeLength ?? Infinity,
    };
    let free = 0;
    let [isClosing, length] = [false, this.passed.reasoning + this.passed.content];
    for (const [at, event] of this.held.entries()) {
      if (event.reasoning > safe.reasoning || event.content > safe.content) break;
      const hasText = event.reasoning + event.content > length;
      length = event.reasoning + event.content;
      isClosing = event.closes || (isClosing && !hasText);
      if (!isClosing) free = at + 1;
    }
    return free;
  }

  private pass(count: number): void {
    const events = this.held.splice(0, count);
    const last = events.at(-1);
    if (last === undefined) return;
    this.passed = { reasoning: last.reasoning, content: last.content };
    const parts = events.map(({ bytes, frame }) => {
      this.heldBytes -= bytes.length;
      const json = asObject(frame?.json);
      const other = json && this.line.writer.follow(json);
      return other === undefined ? bytes : Buffer.from(other);
    });
    this.line.pass(Buffer.concat(parts));
  }
}
