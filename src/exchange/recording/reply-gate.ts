/** Gives the recording only what is within the limits. The rest goes straight to the agent, in its place. */
import { type StreamFormat, streamFormat } from './frames';
import type { Ending, Receiver, ReplyHead } from '../hook';
import { compression, excess, MAX_EVENT_BYTES, MAX_REPLY_BYTES, tooLarge } from '../../backends/limits';

/** Less than this is cheap to parse, whatever its shape. */
const HARMLESS_BYTES = 2 ** 18;
const [LF, CR] = [0x0a, 0x0d];

export class ReplyGate implements Receiver {
  /** Some of the reply went past the recording. */
  private skipped = false;
  private readonly recording: Receiver;
  private reply?: ReplyHead;
  private format?: StreamFormat;
  private headSent = false;
  /** The body so far, or a stream's unfinished line. */
  private held: Buffer[] = [];
  private heldBytes = 0;
  /** Of the lines that the recording has had since an event last ended. */
  private eventBytes = 0;
  private lastByte?: number;
  private bypassing = false;

  /** `onSkip` is called once, with the start of a sentence. */
  constructor(
    private readonly agent: Receiver,
    record: (agent: Receiver) => Receiver,
    private readonly onSkip: (why: string) => void,
  ) {
    this.recording = record({
      head: (reply, length) => this.sendHead(reply, length),
      data: (bytes) => agent.data(bytes),
      end: (ending) => agent.end(ending),
    });
  }

  head(reply: ReplyHead): void {
    this.reply = reply;
    const compressed = compression(reply.headers);
    this.format = compressed ? undefined : streamFormat(reply.headers);
    if (compressed) this.bypass(compressed);
    this.recording.head(reply);
  }

  data(bytes: Buffer): void {
    if (this.format) {
      this.streamData(bytes);
      this.lastByte = bytes[bytes.length - 1];
    } else if (this.bypassing) this.agent.data(bytes);
    else {
      this.hold(bytes);
      if (this.heldBytes > MAX_REPLY_BYTES) this.bypass(tooLarge(MAX_REPLY_BYTES));
    }
  }

  end(ending: Ending): void {
    this.release();
    this.recording.end(ending);
  }

  private streamData(bytes: Buffer): void {
    if (this.bypassing) {
      const end = this.eventEnd(bytes);
      this.agent.data(end < 0 ? bytes : bytes.subarray(0, end));
      if (end < 0) return;
      this.bypassing = false;
      this.eventBytes = 0;
      bytes = bytes.subarray(end);
    }
    const lastFeed = bytes.lastIndexOf(LF);
    const whole =
      lastFeed === bytes.length - 1 ? bytes.length : Math.max(lastFeed, bytes.lastIndexOf(CR)) + 1;
    if (whole > 0) {
      const lines = whole === bytes.length ? bytes : bytes.subarray(0, whole);
      const endsEvent = lines.lastIndexOf('\n\n') >= 0 || this.eventEnd(lines) >= 0;
      this.eventBytes = endsEvent ? 0 : this.eventBytes + this.heldBytes + whole;
      if (this.held.length === 0) this.recording.data(lines);
      else this.finishLine(lines);
    }
    if (whole < bytes.length) this.hold(bytes.subarray(whole));
    if (this.eventBytes + this.heldBytes > MAX_EVENT_BYTES) this.bypass(tooLarge(MAX_EVENT_BYTES));
  }

  /** Where the first event ends, or -1: at its line's end, or at a blank line, which the last byte may have begun. */
  private eventEnd(bytes: Buffer): number {
    if (this.format === 'ndjson') return bytes.indexOf(LF);
    return (String.fromCharCode(this.lastByte ?? 0) + bytes.toString('latin1')).search(/\n[\r\n]|\r\r/);
  }

  /** A long line is judged by itself, so that the events after it are recorded whatever it holds. */
  private finishLine(lines: Buffer): void {
    const isLong = this.heldBytes > HARMLESS_BYTES;
    const end = isLong ? lines.findIndex((byte) => byte === LF || byte === CR) : lines.length;
    this.hold(lines.subarray(0, end));
    this.release();
    if (isLong) this.recording.data(lines.subarray(end));
  }

  private hold(bytes: Buffer): void {
    this.held.push(bytes);
    this.heldBytes += bytes.length;
  }

  private release(): void {
    if (this.heldBytes === 0) return;
    const bytes = Buffer.concat(this.held.splice(0));
    this.heldBytes = 0;
    const problem = bytes.length > HARMLESS_BYTES ? excess(bytes) : undefined;
    if (problem === undefined) this.recording.data(bytes);
    else this.skip(problem, [bytes]);
  }

  /** Until the event or the body ends. */
  private bypass(problem: string): void {
    this.bypassing = true;
    this.heldBytes = 0;
    this.skip(problem, this.held.splice(0));
  }

  private skip(problem: string, chunks: Buffer[]): void {
    if (this.reply !== undefined) this.sendHead(this.reply);
    for (const chunk of chunks) this.agent.data(chunk);
    if (!this.skipped) this.onSkip(`${this.format ? 'An event of the reply' : 'The reply'} ${problem}`);
    this.skipped = true;
  }

  private sendHead(reply: ReplyHead, length?: number | null): void {
    if (!this.headSent) this.agent.head(reply, length);
    this.headSent = true;
  }
}
