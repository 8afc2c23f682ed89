/** Begins turns: learns what the server is, decides what to add, and opens the file. */
import type { Upstream } from '../../backends/client';
import { asObject, asString, type JsonObject } from '../../base/json';
import { header, type TraceRecord } from '../../trace/records';
import { hasMedia } from '../../apis/request';
import { asksForSeveral } from './additions';
import type { RecoveryJob } from '../background/completer';
import type { ProxyEvent } from '../control/protocol';
import { UNCHANGED, type Endpoint } from './endpoint';
import type { Receiver } from '../transport/exchange';
import { startHeartbeat } from '../../storage/captures/heartbeat';
import { Inquiries } from './inquiries';
import { ReplyGate } from './reply-gate';
import { CUT, editJson, setMembers } from '../../base/json-edit';
import { TraceFile, type Destination } from '../../storage/captures/trace-file';
import { TurnRecording, type TurnSetup } from './turn';
import { TurnFacts } from './turn-facts';
import { beginUnrecorded, notRecorded, type UnrecordedTurn } from './unrecorded';

export const DEFAULT_CANDIDATES = 10;

/** One that is nested too deeply to be written out again counts as unreadable, and so goes on untouched. */
function readRequest(text: string): JsonObject | undefined {
  try {
    const request = asObject(JSON.parse(text));
    JSON.stringify(request, (_key, value: unknown) => (typeof value === 'string' ? 0 : value));
    return request;
  } catch {
    return undefined;
  }
}

export interface RecorderOptions {
  source: 'proxy' | 'send';
  out: Destination;
  candidates: number;
  onEvent: (event: ProxyEvent) => void;
  /** A turn has ended whole, and is of a kind whose withheld tokens can be asked for. */
  onRecoverable?: (job: RecoveryJob) => void;
}

export interface TurnRequest {
  upstream: Upstream;
  endpoint: Endpoint;
  /** Without the query, which may hold a key. */
  path: string;
  body: Buffer;
}

export interface BegunTurn {
  /** What to send the server. */
  body: Buffer;
  /** Where its reply goes. */
  receiver: Receiver;
  /** Settles when the file is closed. */
  closed: Promise<void>;
}

export class Recorder {
  private readonly open = new Set<{ request: JsonObject; rivals: JsonObject[] }>();
  /**
   * Whether to ask a server for `__verbose`, by its identity. Not at first: one that comes can be known
   * to be ours, and taken out, only where a turn has passed without.
   */
  private readonly askVerbose = new Map<string, boolean>();
  private readonly inquiries = new Inquiries();

  constructor(private readonly options: RecorderOptions) {}

  /** Gives up the questions that are open, so that every turn can close at once. */
  stop(): void {
    this.inquiries.stop();
  }

  beginUnrecorded(why: string, agent: Receiver): UnrecordedTurn {
    return beginUnrecorded(this.options.out, why, agent, this.options.onEvent);
  }

  async begin({ upstream, endpoint, path, body }: TurnRequest, agent: Receiver): Promise<BegunTurn> {
    const { source, out, candidates, onEvent, onRecoverable } = this.options;
    const [started, startedAt] = [new Date().toISOString(), performance.now()];
    const text = body.toString();
    const parsed = readRequest(text);
    const { facts, notes } = await this.inquiries.learn(upstream, asString(parsed?.model));
    await this.inquiries.slotsRead();
    const identity = facts.identity ?? '';

    const askVerbose = source === 'send' || this.askVerbose.get(identity) === true;
    const plan = parsed ? endpoint.plan(parsed, { server: facts.server, candidates, askVerbose }) : UNCHANGED;
    const { added } = plan;
    const sent = parsed ? Buffer.from(setMembers(body.toString('latin1'), parsed, added), 'latin1') : body;
    const recorded = parsed && parsed.api_key === undefined ? text : editJson(text, { api_key: CUT });
    const opening: TraceRecord[] = [
      header(source, { started }),
      { type: 'request', path, body: recorded, added },
      facts.server,
      ...notes,
      ...plan.notes,
    ];
    const request = endpoint.asChat?.({ ...parsed, ...added }) ?? { ...parsed, ...added };
    const onProblem = (message: string): void => onEvent({ type: 'problem', message });
    const file = new TraceFile(out, opening, onProblem);
    const endHeartbeat = startHeartbeat(file, onProblem);
    if (file.path !== undefined) onEvent({ type: 'turn-started', file: file.path });

    const turn = this.enter(request);
    const question = {
      ...turn,
      upstream,
      body: endpoint.kind === 'converted' ? undefined : sent,
      raw: endpoint.kind === 'raw',
      uniqueSeed: 'seed' in added,
    };
    const turnFacts = new TurnFacts(this.inquiries, question, facts, (records) => file.append(...records));
    turnFacts.begin();
    const hasTokens = endpoint.kind !== 'converted' && plan.notes.length === 0;
    let settle = (): void => undefined;
    const closed = new Promise<void>((resolve) => (settle = resolve));
    const setup: TurnSetup = {
      file,
      endpoint,
      plan,
      startedAt,
      facts: turnFacts,
      onAnswered: (sawVerbose) => {
        if (receiver.skipped) return;
        if (sawVerbose || !endpoint.hasVerbose || identity === '' || parsed?.verbose !== undefined) return;
        // A build that ignores `verbose` is not asked again, so it can come back with -v.
        if ('verbose' in added) this.askVerbose.set(identity, false);
        else if (!this.askVerbose.has(identity)) this.askVerbose.set(identity, true);
      },
      onClosed: (answered) =>
        void endHeartbeat().then(() => {
          this.open.delete(turn);
          if (file.path !== undefined) onEvent({ type: 'turn-ended', file: file.path });
          const recoverable = answered && hasTokens && !hasMedia(request) && !asksForSeveral(request);
          if (file.path !== undefined && !file.failed && !receiver.skipped && recoverable)
            onRecoverable?.({ file: file.path, upstream });
          settle();
        }),
    };
    const receiver = new ReplyGate(
      agent,
      (gated) => new TurnRecording(setup, gated),
      (why) => {
        const note = notRecorded(why);
        file.append(note);
        onProblem(note.message);
      },
    );
    return { body: sent, receiver, closed };
  }

  private enter(request: JsonObject): { request: JsonObject; rivals: JsonObject[] } {
    const others = [...this.open].filter((other) => other.request.seed === request.seed);
    for (const other of others) other.rivals.push(request);
    const turn = { request, rivals: others.map((other) => other.request) };
    this.open.add(turn);
    return turn;
  }
}
