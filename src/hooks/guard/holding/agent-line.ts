/** The guard's side of the agent's connection. It keeps the agent waiting, and ends its reply once. */
import type { ClientMessage, Delta } from '../../../apis/message';
import type { ReplyWriter, WrittenReply } from '../../../apis/writer';
import { asObject, parseJson } from '../../../base/json';
import type { Ending, Receiver, ReplyHead } from '../../../exchange/hook';

export type SentText = Pick<ClientMessage, 'reasoning' | 'content'>;

export interface KeepAliveTiming {
  /** After this silence the agent gets a keep-alive, and again after each such time. */
  quietMs: number;
  /** After this silence, keep-alives may leave a trace in the reply. The least patient agent waits 240 s. */
  urgentMs: number;
}

const PATIENCE: KeepAliveTiming = { quietMs: 10_000, urgentMs: 180_000 };

function headOf(contentType: string): ReplyHead {
  const headers = { 'content-type': contentType, 'cache-control': 'no-cache' };
  return { statusCode: 200, statusMessage: 'OK', headers, rawHeaders: Object.entries(headers).flat() };
}

/** What `message` has beyond the text that was sent. */
function deltasAfter(sent: SentText, { reasoning, content, calls }: ClientMessage): Delta[] {
  const deltas: Delta[] = [
    { kind: 'reasoning', text: reasoning.slice(sent.reasoning.length), call: -1 },
    { kind: 'content', text: content.slice(sent.content.length), call: -1 },
    ...calls.flatMap(({ name, arguments: text }, call): Delta[] => [
      { kind: 'call', text: name, call },
      { kind: 'arguments', text, call },
    ]),
  ];
  return deltas.filter(({ text }) => text !== '');
}

export class AgentLine {
  isOver = false;
  private hasHead = false;
  private lastPassed = performance.now();
  private readonly timer?: NodeJS.Timeout;

  /** `streamed`: the agent asked for a stream. Any other reply has no place for a keep-alive. */
  constructor(
    private readonly agent: Receiver,
    readonly writer: ReplyWriter,
    readonly streamed: boolean,
    private readonly patience = PATIENCE,
  ) {
    if (streamed) this.timer = setInterval(() => this.keepAlive(), patience.quietMs);
  }

  /** Does nothing where a keep-alive has begun the stream. */
  beginStream(head = headOf(this.writer.streamType)): void {
    if (!this.hasHead) this.agent.head(head, null);
    this.hasHead = true;
  }

  pass(bytes: Buffer): void {
    this.lastPassed = performance.now();
    this.timer?.refresh();
    this.agent.data(bytes);
  }

  /** For bytes that no longer go event by event, so that nothing may come between them. */
  stopKeepingAlive(): void {
    clearInterval(this.timer);
  }

  /** A reply that is no stream, as the server gave it. Once a stream has begun, that can only be an error in it. */
  passBody(head: ReplyHead, length: number | null | undefined, body: Buffer): void {
    this.stopKeepingAlive();
    if (!this.hasHead) this.agent.head(head, length);
    const text = this.hasHead ? body.toString() : '';
    const error = asObject(parseJson(text))?.error ?? text;
    const described = asObject(error) ?? { code: head.statusCode, message: error };
    this.agent.data(this.hasHead ? Buffer.from(this.writer.error(described)) : body);
    this.hasHead = true;
  }

  /** Writes what the agent still lacks of `reply` in one piece, so that it gets all of its calls or none. */
  finish(reply: WrittenReply, sent: SentText, head?: ReplyHead): void {
    const { writer } = this;
    if (this.streamed) {
      this.beginStream();
      const opening = writer.opening(reply);
      const deltas = deltasAfter(sent, reply.message).map((delta) => writer.delta(delta, reply));
      this.agent.data(Buffer.from(opening + deltas.join('') + writer.closing(reply)));
    } else {
      const body = Buffer.from(JSON.stringify(writer.whole(reply)));
      this.passBody(head ?? headOf('application/json; charset=utf-8'), body.length, body);
    }
    this.end({ reason: 'complete' });
  }

  end(ending: Ending): void {
    if (this.isOver) return;
    this.isOver = true;
    this.stopKeepingAlive();
    // An agent that has had a head can no longer be given HTTP 502.
    this.agent.end(this.hasHead && ending.reason === 'unreachable' ? { reason: 'server-lost' } : ending);
  }

  private keepAlive(): void {
    this.beginStream();
    const urgent = performance.now() - this.lastPassed >= this.patience.urgentMs;
    this.agent.data(Buffer.from(this.writer.keepAlive(urgent)));
  }
}
