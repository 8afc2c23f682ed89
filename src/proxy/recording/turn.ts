/** Stands between the server's reply and whoever asked for it, and writes the turn down as it passes. */
import type { IncomingMessage } from 'node:http';
import { UNCHANGED, type Endpoint, type Plan } from './endpoint';
import type { Ending, Receiver } from '../transport/exchange';
import { BodyReader, StreamReader, type ReplyReader } from './reply';
import type { TraceFile } from '../../storage/captures/trace-file';
import type { TurnFacts } from './turn-facts';

export interface TurnSetup {
  file: TraceFile;
  endpoint: Endpoint;
  plan: Plan;
  /** By `performance.now()`. */
  startedAt: number;
  facts: TurnFacts;
  /** A reply has come whole, with or without `__verbose`. */
  onAnswered(sawVerbose: boolean): void;
  /** The file has its `end` and is closed. `answered`: the server accepted the request and finished its reply. */
  onClosed(answered: boolean): void;
}

export class TurnRecording implements Receiver {
  private reply?: IncomingMessage;
  private reader?: ReplyReader;
  private discovery?: Promise<void>;
  private lastHeard = 0;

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
    this.lastHeard = this.now();
    const output = this.reader?.push(this.lastHeard, bytes);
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
    const answered = recorded.reason === 'complete' && reader !== undefined && reply?.statusCode === 200;
    if (recorded.reason === 'client-left') {
      const silence = Math.round((t - this.lastHeard) / 1000);
      const stalled = silence < 2 ? '' : ` Nothing had been passed on for ${silence} seconds.`;
      const message = `The agent hung up before the end of the reply.${stalled}`;
      this.setup.file.append({ type: 'note', code: 'client-left', message });
    }
    if (answered) {
      if (reader.settings !== undefined) this.setup.facts.note(reader.settings);
      this.discoverOnce();
      if (reader.sawLast || reader instanceof BodyReader) this.setup.onAnswered(reader.sawVerbose);
    }
    void this.close(t, recorded, answered);
  }

  private discoverOnce(): void {
    if (this.reply?.statusCode !== 200) return;
    this.discovery ??= this.setup.facts.discover(this.reader?.sawVerbose === true);
  }

  private async close(t: number, ending: Ending, answered: boolean): Promise<void> {
    await this.discovery;
    await this.setup.facts.finish(this.reader?.settings);
    this.setup.file.append({ type: 'end', t, ...ending });
    await this.setup.file.close();
    this.setup.onClosed(answered);
  }

  private now(): number {
    return Math.round((performance.now() - this.setup.startedAt) * 100) / 100;
  }
}
