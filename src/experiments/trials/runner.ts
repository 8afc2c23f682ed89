/** A trial sends a request once and analyses the reply. It needs only a request, and never runs a tool. */
import { setTimeout as sleep } from 'node:timers/promises';
import { apiAt, apiFor } from '../../apis/registry';
import { patience } from '../../backends/client';
import { type DetectedServer, detectServer } from '../../backends/registry';
import { Failure } from '../../base/failure';
import { asObject, type JsonObject, parseJson } from '../../base/json';
import { DEFAULT_CANDIDATES } from '../../exchange/request';
import { hookOf } from '../../exchange/hooks/registry';
import { KnownServer } from '../../exchange/known-server';
import { MemorySink } from '../../exchange/memory-sink';
import { sendOwn } from '../../exchange/send';
import type { HookSpec } from '../../trace/fix';
import type { AnalysedTurn } from '../../turn/types';
import type { TaskContext } from '../asked-turn';
import type { TrialRequest } from './request';

const BUSY_POLL_MS = 250;

export interface TrialOptions {
  hooks?: readonly HookSpec[];
  /** Request fields, under llama-server's names. They are set after the hooks. */
  set?: JsonObject;
  seed?: number;
  /** Also ask for probabilities, the prompt and the grammar, which takes two or three more requests. */
  detailed?: boolean;
}

export class TrialRunner {
  /** Trials so far. */
  count = 0;
  private readonly known: KnownServer;
  private detected?: Promise<DetectedServer>;

  /** `asksOnce`: to spare requests, the server is not asked before each trial what it is. */
  constructor(
    readonly context: TaskContext,
    { asksOnce = false } = {},
  ) {
    this.known = new KnownServer(asksOnce ? (_upstream, model) => this.server(model) : undefined);
  }

  /** Asked once, about the first request's model. */
  server(model?: string): Promise<DetectedServer> {
    return (this.detected ??= detectServer(this.context.upstream, model, patience()));
  }

  /** A refusal is a result, as a turn that failed. It throws where the server is down or wants a key, or on cancelling. */
  async run(request: TrialRequest, options: TrialOptions = {}): Promise<AnalysedTurn> {
    const { signal, agentIsBusy } = this.context;
    for (;;) {
      while (await agentIsBusy?.()) await sleep(BUSY_POLL_MS, undefined, { signal });
      signal.throwIfAborted();
      const givingWay = new AbortController();
      const watch =
        agentIsBusy &&
        setInterval(() => void agentIsBusy().then((busy) => busy && givingWay.abort()), BUSY_POLL_MS);
      try {
        const turn = await this.once(request, options, AbortSignal.any([signal, givingWay.signal]));
        this.count++;
        return turn;
      } catch (error) {
        signal.throwIfAborted();
        if (!givingWay.signal.aborted) throw error;
      } finally {
        clearInterval(watch);
      }
    }
  }

  private async once(
    { path, body }: TrialRequest,
    { hooks = [], set, seed, detailed }: TrialOptions,
    signal: AbortSignal,
  ): Promise<AnalysedTurn> {
    const { upstream, analysis } = this.context;
    const request = asObject(parseJson(body));
    if (request === undefined) throw new Failure('bad-input', 'The request is not a JSON object.');
    const fields = { ...set, ...(seed !== undefined && { seed }) };
    const sink = new MemorySink({ dialect: analysis?.dialect });
    const candidates = detailed ? DEFAULT_CANDIDATES : 0;
    const failure = await sendOwn(
      this.known,
      { upstream, api: apiAt(path) ?? apiFor(request), body, candidates, signal },
      [...hooks, { hook: 'set', fields } as const].map(hookOf),
      sink,
    );
    signal.throwIfAborted();
    if (failure && failure.code !== 'server-refused') throw failure;
    const turn = sink.analyse().result();
    if (turn.end?.reason === 'server-lost') throw new Failure('server-down', turn.end.message ?? '');
    return turn;
  }
}
