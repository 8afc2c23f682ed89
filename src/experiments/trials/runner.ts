/** A trial sends a request and judges the reply. It needs only a request, and never runs a tool. */
import { setTimeout as sleep } from 'node:timers/promises';
import { ownLimit } from '../../apis/fields';
import { apiAt, apiFor } from '../../apis/registry';
import { patience, publicAddress } from '../../backends/client';
import { type DetectedServer, detectServer } from '../../backends/registry';
import { Failure } from '../../base/failure';
import { asObject, asString, type JsonObject, parseJson } from '../../base/json';
import { quote } from '../../base/quote';
import type { Hook } from '../../exchange/hook';
import { hookOfAll } from '../../hooks/registry';
import { KnownServer } from '../../exchange/known-server';
import { MemorySink } from '../../exchange/memory-sink';
import { DEFAULT_CANDIDATES } from '../../exchange/request';
import { sendOwn } from '../../exchange/send';
import type { HookSpec } from '../../trace/fix';
import type { AnalysedTurn, Finding, TurnFailure } from '../../turn/types';
import type { TaskContext } from '../asked-turn';
import { fieldsSetBy, whyNotSent, whyNotUsed, whyStillDrafted } from './effect';
import { failureKey, faultsIn, isFinalRefusal, judge, noReply } from './judge';
import { fieldsOf, plainRequest, type TrialRequest } from './request';
import { difference, elsewhereSentence, identityOf, type ServerIdentity } from './server-identity';
import { type ServerSpeed, paceOf, unlessSilent } from './silence';
import { type Circumstances, isAnswered, nothingLearnt, type Trial, type UnansweredTrial } from './trial';

const BUSY_POLL_MS = 250;
/** After each attempt that got no reply, but the last. */
const RETRY_PAUSES_MS = [50, 200, 800];

export interface TrialOptions {
  /** The fault to look for. With none, it is any fault. */
  finding?: Finding;
  /** The change that is tried. */
  hooks?: readonly HookSpec[];
  /** Fields that only help the trial along, such as a seed. It counts even if the server ignores them. */
  set?: JsonObject;
  /** Also ask for probabilities, settings, the prompt and the grammar, which takes two or three more requests. */
  detailed?: boolean;
}

class NotSent extends Error {}

export class TrialRunner {
  /** One for each trial so far that was answered. */
  readonly history: Circumstances[] = [];
  private readonly known: KnownServer;
  private readonly detected = new Map<string | undefined, Promise<DetectedServer>>();
  /** By the model that is asked for. */
  private readonly identities = new Map<string | undefined, ServerIdentity>();
  /** Failures that the server has kept to while it answered other requests. */
  private readonly refusals = new Set<string | undefined>();
  private pace?: ServerSpeed;

  /** `asksOnce`: to spare requests, the server is not asked before each trial what it is. */
  constructor(
    readonly context: TaskContext,
    { asksOnce = false } = {},
  ) {
    this.known = new KnownServer(asksOnce ? (_upstream, model) => this.server(model) : undefined);
  }

  /** As it was when it was first asked about that model. */
  server(model?: string): Promise<DetectedServer> {
    const { upstream, signal } = this.context;
    const server =
      this.detected.get(model) ?? detectServer(upstream, model, AbortSignal.any([patience(), signal]));
    this.detected.set(model, server);
    return server;
  }

  /** The server that has answered for that model so far. */
  identity(model?: string): ServerIdentity {
    return this.identities.get(model) ?? {};
  }

  /**
   * An attempt that gets no reply is made again. It throws where no trial can teach anything any more: the server
   * fails every request, hangs or has become another. It also throws on cancelling.
   */
  async run(request: TrialRequest, options: TrialOptions = {}): Promise<Trial> {
    const failures: string[] = [];
    for (;;) {
      const trial = await this.whileAgentRests((context) => this.attempt(context, request, options));
      if (isAnswered(trial)) {
        this.history.push({ elsewhere: trial.elsewhere, failures });
        return { ...trial, failures };
      }
      if (trial.reason === 'ignored' || this.refusals.has(failureKey(trial.turn))) return trial;
      const pause = RETRY_PAUSES_MS[failures.push(trial.message) - 1];
      if (pause === undefined || isFinalRefusal(trial.turn)) return this.asRefusal(request, trial);
      await sleep(pause, undefined, { signal: this.context.signal });
    }
  }

  /** A failure is about the request only if the server answers another. */
  private async asRefusal(
    request: TrialRequest,
    trial: UnansweredTrial & { reason: 'refused' },
  ): Promise<Trial> {
    const set = { max_tokens: 1, stream: false };
    const plain = await this.whileAgentRests((context) =>
      this.attempt(context, plainRequest(request), { set }),
    );
    if (!isAnswered(plain)) throw nothingLearnt(trial);
    this.refusals.add(failureKey(trial.turn));
    return trial;
  }

  /** Starts `work` again if the agent needs the server in the meantime. */
  async whileAgentRests<T>(work: (context: TaskContext) => Promise<T>): Promise<T> {
    const { signal, agentIsBusy } = this.context;
    for (;;) {
      while (await agentIsBusy?.()) await sleep(BUSY_POLL_MS, undefined, { signal });
      signal.throwIfAborted();
      const givingWay = new AbortController();
      const watch =
        agentIsBusy &&
        setInterval(() => void agentIsBusy().then((busy) => busy && givingWay.abort()), BUSY_POLL_MS);
      try {
        return await work({ ...this.context, signal: AbortSignal.any([signal, givingWay.signal]) });
      } catch (error) {
        signal.throwIfAborted();
        if (!givingWay.signal.aborted) throw error;
      } finally {
        clearInterval(watch);
      }
    }
  }

  private async attempt(context: TaskContext, request: TrialRequest, options: TrialOptions): Promise<Trial> {
    const changed = fieldsSetBy(options.hooks ?? []);
    const asked = { ...fieldsOf(request.body), ...changed, ...options.set };
    const model = asString(asked.model);
    const detected = await this.server(model);
    const { facts } = detected;
    const { recorded } = request;
    const isTurnsServer = !difference(recorded?.server ?? {}, identityOf(facts.server));
    const expected = {
      pace: this.pace ?? (isTurnsServer ? recorded?.pace : undefined),
      requestLength: request.body.length,
      streamed: asked.stream === true,
      limit: ownLimit({ ...changed, ...options.set }) ?? ownLimit(asked),
      mayLoadModel: !this.identities.has(model) && (facts.loadsByName || facts.asleep),
    };
    let sink: MemorySink;
    try {
      sink = await unlessSilent(context, expected, (watched, heard) =>
        this.send(watched, request, options, heard),
      );
    } catch (error) {
      if (error instanceof NotSent) return { outcome: 'nothing', reason: 'ignored', message: error.message };
      throw error;
    }

    const analysis = sink.analyse();
    const turn = analysis.result();
    const server = identityOf(turn.server, analysis.evidence.reply.model ?? undefined);
    const failure = noReply(turn);
    if (failure && failureKey(turn) !== recorded?.failure)
      return { outcome: 'nothing', reason: 'refused', message: this.describe(failure), turn };
    this.holdTo(server, model);
    this.pace = paceOf(turn) ?? this.pace;
    const unused =
      whyNotUsed(changed, turn.settings, detected) ?? whyStillDrafted(changed, analysis.evidence.reply);
    if (unused) return { outcome: 'nothing', reason: 'ignored', message: unused };
    const elsewhere = recorded && elsewhereSentence(recorded.server, server);
    return { ...this.judge(turn, request, options), turn, server, elsewhere, failures: [] };
  }

  private async send(
    { upstream, signal, analysis }: TaskContext,
    { path, body, hooks: always = [] }: TrialRequest,
    { hooks = [], set = {}, detailed }: TrialOptions,
    heard: () => void,
  ): Promise<MemorySink> {
    const request = asObject(parseJson(body));
    if (request === undefined) throw new Failure('bad-input', 'The request is not a JSON object.');
    const onlyIfCarried: Hook = async (outgoing, send, context) => {
      const why = whyNotSent(fieldsSetBy(hooks), outgoing.api, (await context.server(outgoing)).facts.server);
      if (why) throw new NotSent(why);
      return send(outgoing);
    };
    const sink = new MemorySink({ dialect: analysis?.dialect }, heard);
    const candidates = detailed ? DEFAULT_CANDIDATES : 0;
    const failure = await sendOwn(
      this.known,
      { upstream, api: apiAt(path) ?? apiFor(request), body, candidates, signal },
      [hookOfAll([...always, ...hooks, { hook: 'set', fields: set }], { analysis }), onlyIfCarried],
      sink,
    );
    signal.throwIfAborted();
    const isLost = sink.analyse().evidence.end?.reason === 'server-lost';
    if (failure && failure.code !== 'server-refused' && !isLost) throw failure;
    return sink;
  }

  private judge(
    turn: AnalysedTurn,
    { allowsText }: TrialRequest,
    { finding }: TrialOptions,
  ): ReturnType<typeof judge> {
    if (finding) return judge(finding, turn, allowsText);
    return { outcome: faultsIn(turn, this.context.analysis).size > 0 ? 'fault' : 'right' };
  }

  private holdTo(server: ServerIdentity, model: string | undefined): void {
    const first = this.identity(model);
    const how = difference(first, server);
    if (how) throw new Failure('not-possible', `The server changed in the middle of the trials: ${how}.`);
    const shown = Object.entries(server).filter(([, value]) => value);
    this.identities.set(model, { ...first, ...Object.fromEntries(shown) });
  }

  private describe({ status, words }: TurnFailure): string {
    const what = status === null || status === 200 ? 'gave no reply of a model' : `answered HTTP ${status}`;
    const said = words === '' ? '' : `: ${quote(words, 300)}`;
    return `The server at ${publicAddress(this.context.upstream.url)} ${what}${said}.`;
  }
}
