/** Stands between the server's reply and whoever asked for it, and writes the turn down as it passes. */
import type { Api } from '../../apis/api';
import { type ObservedTurn, type Plan, UNCHANGED } from '../../backends/backend';
import type { Answer, Ending, Receiver, ReplyHead, Sink } from '../hook';
import { BodyReader, StreamReader, type ReplyReader } from './reply';
import { streamFormat } from './frames';

/** A place between two lines, in the bytes of each side. */
export interface Offsets {
  server: number;
  agent: number;
}

export interface TurnSetup {
  sink: Sink;
  api: Api;
  observed: ObservedTurn;
  plan: Plan;
  /** For a stream that can be resumed: gets each place that it passes. */
  places?: Offsets[];
  now(): number;
  /** None of the reply went past the recording. */
  isWhole(): boolean;
  /** `answered`: the server accepted the request and finished its reply, and all of that was recorded. */
  onEnd(answer: Omit<Answer, 'recoverable'>, answered: boolean): void;
}

export class TurnRecording implements Receiver {
  private reply?: ReplyHead;
  private reader?: ReplyReader;
  private lastHeard = 0;

  constructor(
    private readonly setup: TurnSetup,
    private readonly agent: Receiver,
  ) {}

  head(reply: ReplyHead): void {
    const { sink, api, observed } = this.setup;
    const onData = (data: string): void => observed.read(data);
    const contentType = reply.headers['content-type'];
    const isPlain = (reply.headers['content-encoding'] ?? 'identity') === 'identity';
    const plan = isPlain && reply.statusCode === 200 ? this.setup.plan : UNCHANGED;
    this.reply = reply;
    const format = streamFormat(reply.headers);
    if (isPlain && format) {
      this.reader = new StreamReader(api, plan, onData, format);
      this.agent.head(reply, null);
    } else {
      this.reader = new BodyReader(plan, onData);
    }
    sink.append({ type: 'response', t: this.setup.now(), status: reply.statusCode ?? 0, contentType });
  }

  data(bytes: Buffer): void {
    this.lastHeard = this.setup.now();
    const output = this.reader?.push(this.lastHeard, bytes);
    if (output === undefined || output.forAgent.length + output.frames.length === 0) return;
    if (output.forAgent.length > 0) this.agent.data(output.forAgent);
    this.notePlace(bytes, output.forAgent);
    this.setup.sink.appendLines(output.frames);
    if (output.frames.length > 0) this.noteReplyBegan();
  }

  end(ending: Ending): void {
    const { reader, reply } = this;
    const t = this.setup.now();
    const output = reader?.end(t);
    if (reply !== undefined && output !== undefined) {
      const length = ending.reason === 'complete' ? output.forAgent.length : undefined;
      if (reader instanceof BodyReader) this.agent.head(reply, length);
      if (output.forAgent.length > 0) this.agent.data(output.forAgent);
      this.setup.sink.appendLines(output.frames);
    }
    this.agent.end(ending);

    const missedNothing = reader?.sawLast === true && ending.reason !== 'server-lost';
    const recorded: Ending = missedNothing ? { reason: 'complete' } : ending;
    const answered = recorded.reason === 'complete' && reader !== undefined && reply?.statusCode === 200;
    if (recorded.reason === 'client-left') {
      const silence = Math.round((t - this.lastHeard) / 1000);
      const stalled = silence < 2 ? '' : ` Nothing had been passed on for ${silence} seconds.`;
      const message = `The agent hung up before the end of the reply.${stalled}`;
      this.setup.sink.append({ type: 'note', code: 'client-left', message });
    }
    if (answered) this.noteReplyBegan();
    const isWhole = answered && this.setup.isWhole();
    const facts = this.setup.observed.finish(isWhole && (reader instanceof BodyReader || reader.sawLast));
    this.setup.onEnd({ end: { type: 'end', t, ...recorded }, status: reply?.statusCode, facts }, isWhole);
  }

  /** Only whole lines come this far. */
  private notePlace(received: Buffer, passed: Buffer): void {
    const { places } = this.setup;
    const last = places?.at(-1);
    if (last) places?.push({ server: last.server + received.length, agent: last.agent + passed.length });
  }

  private noteReplyBegan(): void {
    if (this.reply?.statusCode === 200) this.setup.observed.replyBegan();
  }
}
