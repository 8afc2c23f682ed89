/**
 * Takes the progress that Tokenscope asked for out of a stream. Asking changes more than the events: it brings the head
 * forward, turns an early HTTP error into an event, and keeps the server from pinging. All of that is undone here.
 */
import { STATUS_CODES } from 'node:http';
import { readProgress } from '../../apis/usage';
import type { HeadTiming } from '../../backends/backend';
import { asCount, asObject, parseJson } from '../../base/json';
import type { PromptProgress } from '../../trace/records';
import type { Ending, Receiver, ReplyHead } from '../hook';
import { streamFormat } from './frames';

/** Just over the server's default, so that a ping of its own comes first. */
const PING_MS = 30_500;
const PING = Buffer.from(':\n\n');
/** An event of progress is far shorter. */
const LONGEST_EVENT_BYTES = 2 ** 16;

/** The head that the server gives an error which comes before any result. */
function errorHead({ headers, rawHeaders }: ReplyHead, statusCode: number, length: number): ReplyHead {
  const own = { 'content-type': 'application/json; charset=utf-8', 'content-length': String(length) };
  const kept = rawHeaders.filter((_, at) => !/^content-type$/i.test(rawHeaders[at - (at % 2)] ?? ''));
  return {
    statusCode,
    statusMessage: STATUS_CODES[statusCode],
    headers: { ...headers, ...own },
    rawHeaders: [...kept, 'Content-Type', own['content-type'], 'Content-Length', own['content-length']],
  };
}

export class ProgressFilter implements Receiver {
  private state: 'filtering' | 'passing' | 'refused' = 'passing';
  private heldHead?: ReplyHead;
  private pending: Buffer = Buffer.alloc(0);
  private sawProgress = false;
  private pings?: NodeJS.Timeout;

  constructor(
    private readonly next: Receiver,
    private readonly timing: HeadTiming,
    private readonly onProgress: (progress: PromptProgress) => void,
  ) {}

  head(reply: ReplyHead): void {
    if (reply.statusCode === 200 && streamFormat(reply.headers) === 'sse') this.state = 'filtering';
    if (this.state === 'filtering' && this.timing === 'with-reply') this.heldHead = reply;
    else this.next.head(reply);
  }

  data(bytes: Buffer): void {
    if (this.state === 'passing') return this.next.data(bytes);
    this.pending = Buffer.concat([this.pending, bytes]);
    for (let end; this.state === 'filtering' && (end = this.pending.indexOf('\n\n')) !== -1;)
      this.takeEvent(end + 2);
    if (this.pending.length > LONGEST_EVENT_BYTES) this.passAll();
  }

  end(ending: Ending): void {
    // With no progress, a server that died while it read would have sent nothing at all.
    if (ending.reason === 'complete' || this.heldHead === undefined) this.passAll();
    clearInterval(this.pings);
    const gaveNothing = ending.reason === 'server-lost' && this.heldHead !== undefined;
    this.next.end(gaveNothing ? { ...ending, message: 'The server gave no reply.' } : ending);
  }

  private takeEvent(length: number): void {
    const event = this.pending.subarray(0, length);
    const data = Buffer.from(/^data: ?(.*)/.exec(event.toString('latin1'))?.[1] ?? '', 'latin1');
    const frame = asObject(parseJson(data.toString())) ?? {};
    const progress = readProgress(frame);
    const status = asCount(asObject(frame.error)?.code) ?? 0;
    if (this.heldHead !== undefined && this.sawProgress && status >= 400)
      return this.refuse(this.heldHead, status, data);
    // The reply proper has begun. A gateway's own events have no ID.
    if (progress === undefined && frame.id !== undefined) return this.passAll();
    this.pending = this.pending.subarray(length);
    if (progress === undefined) return this.pass(event);
    this.sawProgress = true;
    this.onProgress(progress);
    if (this.timing === 'at-start') this.pings ??= setInterval(() => this.pass(PING), PING_MS);
  }

  private refuse(head: ReplyHead, status: number, body: Buffer): void {
    this.state = 'refused';
    this.heldHead = errorHead(head, status, body.length);
    this.pass(body);
  }

  private passAll(): void {
    if (this.state !== 'filtering') return;
    this.state = 'passing';
    this.pass(this.pending);
    this.pending = Buffer.alloc(0);
    clearInterval(this.pings);
  }

  private pass(bytes: Buffer): void {
    if (this.heldHead !== undefined) this.next.head(this.heldHead);
    this.heldHead = undefined;
    this.pings?.refresh();
    if (bytes.length > 0) this.next.data(bytes);
  }
}
