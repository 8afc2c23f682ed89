/** Begins turns: learns what the server is, decides what to add, and opens the file. */
import { setMaxListeners } from 'node:events';
import { describeFailure, type Upstream } from '../server/client';
import { discoverGrammar, type Discovery } from '../server/discovery';
import { readFacts, UNKNOWN_SERVER, type ServerFacts } from '../server/facts';
import { asObject, asString, parseJson, type JsonObject } from '../trace/json';
import { header, type NoteRecord, type TraceRecord } from '../trace/records';
import { CHAT_COMPLETIONS } from './chat-completions';
import type { ProxyEvent } from './control-protocol';
import { UNCHANGED, type Endpoint } from './endpoint';
import type { Receiver } from './exchange';
import { CUT, editJson, setMembers } from './json-edit';
import { TraceFile, type Destination } from './trace-file';
import { TurnRecording } from './turn';

export const DEFAULT_CANDIDATES = 10;
const ENDPOINTS: readonly Endpoint[] = [CHAT_COMPLETIONS];
/** The longest that a request waits for `/props`, which usually takes a millisecond. */
const FACTS_MS = 1500;
/** `/slots` does not answer while a batch of another request's prompt runs. */
const DISCOVERY_MS = 60_000;

export function endpointAt(path: string): Endpoint | undefined {
  return ENDPOINTS.find((endpoint) => endpoint.paths.includes(path));
}

export interface RecorderOptions {
  source: 'proxy' | 'send';
  out: Destination;
  candidates: number;
  onEvent: (event: ProxyEvent) => void;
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
  private readonly stopping = new AbortController();

  constructor(private readonly options: RecorderOptions) {
    setMaxListeners(0, this.stopping.signal);
  }

  /** Gives up the questions that are open, so that every turn can close at once. */
  stop(): void {
    this.stopping.abort();
  }

  async begin({ upstream, endpoint, path, body }: TurnRequest, agent: Receiver): Promise<BegunTurn> {
    const { source, out, candidates, onEvent } = this.options;
    const [started, startedAt] = [new Date().toISOString(), performance.now()];
    const text = body.toString();
    const parsed = asObject(parseJson(text));
    const { facts, notes } = await this.learn(upstream, asString(parsed?.model));
    const identity = facts.identity ?? '';

    const askVerbose = source === 'send' || this.askVerbose.get(identity) === true;
    const plan = parsed ? endpoint.plan(parsed, { server: facts.server, candidates, askVerbose }) : UNCHANGED;
    const { added } = plan;
    const sent = parsed ? Buffer.from(setMembers(body.toString('latin1'), parsed, added), 'latin1') : body;
    const recorded = parsed?.api_key === undefined ? text : editJson(text, { api_key: CUT });
    const opening: TraceRecord[] = [
      header(source, { started }),
      { type: 'request', path, body: recorded, added },
      facts.server,
      ...notes,
      ...plan.notes,
    ];
    const file = new TraceFile(out, opening, (message) => onEvent({ type: 'problem', message }));
    if (file.path !== undefined) onEvent({ type: 'turn-started', file: file.path });

    const turn = this.enter({ ...parsed, ...added });
    const discovery = { ...turn, upstream, facts, body: sent, uniqueSeed: 'seed' in added };
    let settle = (): void => undefined;
    const closed = new Promise<void>((resolve) => (settle = resolve));
    const receiver = new TurnRecording(
      {
        file,
        endpoint,
        plan,
        startedAt,
        discover: (sawVerbose) => this.discover(discovery, sawVerbose),
        onAnswered: (sawVerbose) => {
          if (sawVerbose || identity === '' || parsed?.verbose !== undefined) return;
          // A build that ignores `verbose` is not asked again, so it can come back with -v.
          if ('verbose' in added) this.askVerbose.set(identity, false);
          else if (!this.askVerbose.has(identity)) this.askVerbose.set(identity, true);
        },
        onClosed: () => {
          this.open.delete(turn);
          if (file.path !== undefined) onEvent({ type: 'turn-ended', file: file.path });
          settle();
        },
      },
      agent,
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

  /** Asked anew for each turn: the server may have come back as another build, or with another model. */
  private async learn(
    upstream: Upstream,
    model?: string,
  ): Promise<{ facts: ServerFacts; notes: NoteRecord[] }> {
    try {
      return {
        facts: await this.within(FACTS_MS, (signal) => readFacts(upstream, model, signal)),
        notes: [],
      };
    } catch (error) {
      const message = `The server did not say what it is, so only what suits every build was added. ${describeFailure(error)}`;
      return { facts: UNKNOWN_SERVER, notes: [{ type: 'note', code: 'server-unknown', message }] };
    }
  }

  private async discover(turn: Discovery, sawVerbose: boolean): Promise<TraceRecord[]> {
    let { facts } = turn;
    // By now a router has loaded the model, and a server that was slow may have time.
    if (facts.identity === undefined)
      facts = (await this.learn(turn.upstream, asString(turn.request.model))).facts;
    const late = facts.identity === turn.facts.identity ? [] : [facts.server];
    if (sawVerbose) return late;
    if (facts.identity === undefined) facts = turn.facts;
    return [
      ...late,
      ...(await this.within(DISCOVERY_MS, (signal) => discoverGrammar({ ...turn, facts }, signal))),
    ];
  }

  private async within<T>(ms: number, ask: (signal: AbortSignal) => Promise<T>): Promise<T> {
    const limit = new AbortController();
    const giveUp = (): void => limit.abort();
    const timer = setTimeout(giveUp, this.stopping.signal.aborted ? 0 : ms);
    this.stopping.signal.addEventListener('abort', giveUp);
    try {
      return await ask(limit.signal);
    } finally {
      clearTimeout(timer);
      this.stopping.signal.removeEventListener('abort', giveUp);
    }
  }
}
