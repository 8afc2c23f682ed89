/** Stands between the server's reply and whoever asked for it, and writes the turn down as it passes. */
import type { IncomingMessage } from 'node:http';
import type { TraceRecord } from '../trace/records';
import { UNCHANGED, type Endpoint, type Plan } from './endpoint';
import type { Ending, Receiver } from './exchange';
import { BodyReader, StreamReader, type ReplyReader } from './reply';
import type { TraceFile } from './trace-file';

export interface TurnSetup {
  file: TraceFile;
  endpoint: Endpoint;
  plan: Plan;
  /** By `performance.now()`. */
  startedAt: number;
  /** Asks the server for what the reply leaves out. Called at most once, and never rejects. */
  discover(sawVerbose: boolean): Promise<TraceRecord[]>;
  /** A reply has come whole, with or without `__verbose`. */
  onAnswered(sawVerbose: boolean): void;
  /** The file has its `end` and is closed. */
  onClosed(): void;
}

export class TurnRecording implements Receiver {
  private reply?: IncomingMessage;
  private reader?: ReplyReader;
  private discovery?: Promise<void>;

  constructor(
    private readonly setup: TurnSetup,
    private readonly agent: Receiver,
  ) {}

  head(reply: IncomingMessage): void {
    const { file, endpoint } = this.setup;
    const contentType = reply.headers['content-type'];
    const isPlain = (reply.headers['content-encoding'] ?? 'identity') === 'identity';
    const plan = isPlain && reply.statusCode === 200 ? this.setup.plan : UNCHANGED;
    this.reply = reply;
    if (isPlain && /^text\/event-stream/i.test(contentType ?? '')) {
      this.reader = new StreamReader(endpoint, plan);
      this.agent.head(reply, null);
    } else {
      this.reader = new BodyReader(plan);
    }
    file.append({ type: 'response', t: this.now(), status: reply.statusCode ?? 0, contentType });
  }

  data(bytes: Buffer): void {
    const output = this.reader?.push(this.now(), bytes);
    if (output === undefined || output.forAgent.length === 0) return;
    this.agent.data(output.forAgent);
    this.setup.file.appendLines(output.frames);
    if (output.frames.length > 0) this.discoverOnce();
  }

  end(ending: Ending): void {
    const { reader, reply } = this;
    const t = this.now();
    const output = reader?.end(t);
    if (reply !== undefined && output !== undefined) {
      const length = ending.reason === 'complete' ? output.forAgent.length : undefined;
      if (reader instanceof BodyReader) this.agent.head(reply, length);
      if (output.forAgent.length > 0) this.agent.data(output.forAgent);
      this.setup.file.appendLines(output.frames);
    }
    this.agent.end(ending);

    const missedNothing = reader?.sawLast === true && ending.reason !== 'server-lost';
    const recorded: Ending = missedNothing ? { reason: 'complete' } : ending;
    if (recorded.reason === 'complete' && reader !== undefined && reply?.statusCode === 200) {
      this.discoverOnce();
      if (reader.sawLast || reader instanceof BodyReader) this.setup.onAnswered(reader.sawVerbose);
    }
    void this.close(t, recorded);
  }

  private discoverOnce(): void {
    if (this.reply?.statusCode !== 200) return;
    this.discovery ??= this.setup
      .discover(this.reader?.sawVerbose === true)
      .then((records) => this.setup.file.append(...records));
  }

  private async close(t: number, ending: Ending): Promise<void> {
    await this.discovery;
    this.setup.file.append({ type: 'end', t, ...ending });
    await this.setup.file.close();
    this.setup.onClosed();
  }

  private now(): number {
    return Math.round((performance.now() - this.setup.startedAt) * 100) / 100;
  }
}
