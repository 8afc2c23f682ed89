/** Begins turns: learns what the server is, has its backend decide what to add, and opens the file. */
import type { Api } from '../../apis/api';
import { asksForSeveral, hasMedia } from '../../apis/request';
import { type Backend, type Observer, UNCHANGED } from '../../backends/backend';
import { describeFailure, type Upstream } from '../../backends/client';
import { Deadlines, QUICK_MS } from '../../backends/deadlines';
import { GENERIC, GENERIC_SERVER, UNOBSERVED } from '../../backends/generic';
import { type DetectedServer, detectServer } from '../../backends/registry';
import { asString, type JsonObject } from '../../base/json';
import { setMembers } from '../../base/json-edit';
import type { Destination } from '../../storage/captures/trace-file';
import { header, type NoteRecord, type TraceRecord } from '../../trace/records';
import type { RecoveryJob } from '../background/completer';
import type { ProxyEvent } from '../control/protocol';
import type { Receiver } from '../transport/exchange';
import { withoutApiKey } from './api-key';
import { ReplyGate } from './reply-gate';
import { agentsRequest, translated } from './outgoing';
import { ResumableStreams } from './resumable';
import { notSet, withSetFields } from './set-fields';
import { TurnRecording, type TurnSetup } from './turn';
import { TurnWriter } from './turn-writer';

export const DEFAULT_CANDIDATES = 10;

const NOT_LLAMA: NoteRecord = {
  type: 'note',
  code: 'server-unknown',
  message: 'The server does not answer as llama-server does, so nothing was added to the request.',
};

const ADDITIONS_REFUSED: NoteRecord = {
  type: 'note',
  code: 'no-probabilities',
  message:
    "The server refused the request with what Tokenscope added, so the agent's own was sent in its place.",
};

export interface RecorderOptions {
  source: 'proxy' | 'send';
  out: Destination;
  candidates: number;
  /** Ask the chat route in place of those that show no tokens. */
  translate?: boolean;
  onEvent: (event: ProxyEvent) => void;
  /** A turn has ended whole, and is of a kind whose withheld tokens can be asked for. */
  onRecoverable?: (job: RecoveryJob) => void;
}

export interface IncomingTurn {
  upstream: Upstream;
  api: Api;
  /** Without the query, which may hold a key. */
  path: string;
  body: Buffer;
  /** The agent may resume the stream under this name. */
  conversationId?: string;
  traceparent?: string;
  /** Request fields to set, under llama-server's names. */
  set?: JsonObject;
}

export interface BegunTurn {
  /** Where the server's reply goes. */
  receiver: Receiver;
  /** Settles when the file is closed. */
  closed: Promise<void>;
}

export interface RecordedTurn extends BegunTurn {
  /** What to send the server. */
  path: string;
  body: Buffer;
  /** Where the server may refuse what was added: gives the body for a second try. */
  withoutAdditions?: () => Buffer;
}

export class Recorder {
  readonly resumable = new ResumableStreams();
  private readonly deadlines = new Deadlines();
  private readonly observers = new Map<Backend, Observer>();
  private lastDetected: DetectedServer = { backend: GENERIC, facts: GENERIC_SERVER };

  constructor(private readonly options: RecorderOptions) {}

  /** Gives up the questions that are open, so that every turn can close at once. */
  stop(): void {
    this.deadlines.stop();
  }

  async begin(incoming: IncomingTurn, agent: Receiver): Promise<RecordedTurn> {
    const { source, out, candidates, onEvent, onRecoverable } = this.options;
    const { upstream, conversationId, set = {} } = incoming;
    const [started, startedAt] = [new Date().toISOString(), performance.now()];
    const asked = agentsRequest(incoming, agent);
    const { backend, facts, notes } = await this.detect(
      upstream,
      asString(set.model ?? asked.request?.model),
    );
    const routed = this.options.translate
      ? translated(asked, facts.server, conversationId !== undefined)
      : asked;
    const outgoing = withSetFields(routed, set);
    const { api, path, body, request } = outgoing;
    const own = source === 'send';
    const observed = request
      ? await this.observerOf(backend).observe({ upstream, facts, api, request, candidates, own })
      : UNOBSERVED;
    const { plan } = observed;
    const sent = request
      ? Buffer.from(setMembers(body.toString('latin1'), request, plan.added), 'latin1')
      : body;

    const requestRecord = { type: 'request', path, body: withoutApiKey(outgoing.text, request) } as const;
    const opening: TraceRecord[] = [
      header(source, { started, traceparent: incoming.traceparent }),
      { ...requestRecord, added: plan.added },
      facts.server,
      ...outgoing.records,
      ...notes,
      ...plan.notes,
    ];
    const writer = new TurnWriter(out, opening, onEvent);
    const { file } = writer;
    observed.begin(sent, (records) => file.append(...records));

    const onAnswered = (): void => {
      const recoverable = request && observed.hasTokens && !hasMedia(request) && !asksForSeveral(request);
      if (recoverable && file.path !== undefined && !file.failed)
        onRecoverable?.({ file: file.path, upstream });
    };
    const places = conversationId === undefined ? undefined : this.resumable.begin(conversationId, api, plan);
    const setup: TurnSetup = { writer, api, observed, plan, places, startedAt, onAnswered };
    const receiver = new ReplyGate(
      outgoing.agent,
      (gated) => new TurnRecording(setup, gated),
      (why) => writer.notRecorded(why),
    );
    const withoutAdditions = (): Buffer => {
      setup.plan = UNCHANGED;
      observed.refused?.();
      file.append(requestRecord, ADDITIONS_REFUSED);
      return body;
    };
    return {
      path,
      body: sent,
      receiver,
      closed: writer.closed,
      ...(plan.mayBeRefused && { withoutAdditions }),
    };
  }

  /** The turn of a request that cannot be recorded: its place in the capture, the reason, and how it ended. */
  beginUnrecorded(why: string, agent: Receiver, set: JsonObject): BegunTurn {
    const { source, out, onEvent } = this.options;
    const writer = new TurnWriter(out, [header(source, { started: new Date().toISOString() })], onEvent);
    writer.notRecorded(why);
    writer.file.append(...notSet(Object.keys(set), 'the request was passed on unread.'));
    const receiver: Receiver = {
      head: (reply) => {
        agent.head(reply);
        writer.file.append({ type: 'response', status: reply.statusCode ?? 0 });
      },
      data: (bytes) => agent.data(bytes),
      end: (ending) => {
        agent.end(ending);
        void writer.close({ type: 'end', ...ending });
      },
    };
    return { receiver, closed: writer.closed };
  }

  /** Asked anew for each turn: the server may have come back as another build, or with another model. */
  private async detect(
    upstream: Upstream,
    model?: string,
  ): Promise<DetectedServer & { notes: NoteRecord[] }> {
    try {
      this.lastDetected = await this.deadlines.within(QUICK_MS, (signal) =>
        detectServer(upstream, model, signal),
      );
      return { ...this.lastDetected, notes: this.lastDetected.backend === GENERIC ? [NOT_LLAMA] : [] };
    } catch (error) {
      // A busy server is most likely what it was. One that was never known may refuse any addition.
      const { backend } = this.lastDetected;
      const isKnown = backend !== GENERIC;
      const facts = isKnown
        ? { server: { type: 'server', flavor: 'unknown' } as const, router: false }
        : GENERIC_SERVER;
      const added = isKnown ? 'only what suits every build' : 'nothing';
      const message = `The server did not say what it is, so ${added} was added. ${describeFailure(error)}`;
      return { backend, facts, notes: [{ type: 'note', code: 'server-unknown', message }] };
    }
  }

  private observerOf(backend: Backend): Observer {
    const observer = this.observers.get(backend) ?? backend.observer(this.deadlines);
    this.observers.set(backend, observer);
    return observer;
  }
}
