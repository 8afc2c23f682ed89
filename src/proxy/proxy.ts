/** The recording proxy: it listens, decides what each request is, and ends in good order. */
import { once } from 'node:events';
import { accessSync, constants } from 'node:fs';
import { createServer, type IncomingMessage, type Server, type ServerResponse } from 'node:http';
import { isIPv6 } from 'node:net';
import { resolve } from 'node:path';
import { publicAddress } from '../backends/client';
import { errorMessage, Failure, failureWhile } from '../base/failure';
import { asObject, type JsonObject } from '../base/json';
import { sendError, targetOf } from './transport/agent';
import { Completer, type Completion } from './background/completer';
import { ControlRoutes } from './control/routes';
import { CONTROL_PREFIX, type GuardSetting, type ProxyEvent } from './control/protocol';
import { apiAt } from '../apis/registry';
import { Meter } from './gauge/meter';
import { Forwarding } from './transport/forward';
import { isLoopback, refusal, type Allowed } from './transport/origins';
import { ResumableStreams } from './transport/resumable';
import { DEFAULT_CANDIDATES } from '../exchange/request';
import { FileSink } from '../exchange/file-sink';
import type { Hook } from '../exchange/hook';
import { type GuardChoice, hookOfFixes } from '../hooks/registry';
import { checkSettable, notSetNotes } from '../hooks/set-fields';
import { KnownServer } from '../exchange/known-server';
import type { Fix } from '../trace/fix';
import { Tidier, type Tidying } from './background/tidier';
import { makePrivateFolder } from '../storage/captures/trace-file';
import { fixOf } from '../view/fixes';

/** A turn that is being recorded. */
export interface ProxyTurn {
  sink: FileSink;
  /** Settles when its file is closed. It never rejects. */
  ended: Promise<unknown>;
}

export interface ListenerOptions extends Partial<Allowed> {
  /** As `normaliseAddress` gives it. */
  upstream: string;
  /** 0 picks a free one. */
  port: number;
  out: string;
  candidates?: number;
  /** Ask the chat route in place of those that show no tokens. */
  translate?: boolean;
  /** Fields to set in each request, under llama-server's names. */
  set?: JsonObject;
  fixes?: Fix[];
  guard?: GuardSetting;
  /** For windows to know: the agent that it is started for, and ends with. */
  agent?: string;
  /** Stop after this long with no request and no watcher. */
  idleExitMs?: number;
  /** Recover each turn's withheld tokens while the agent is idle. */
  complete?: Completion;
  tidy?: Tidying;
  onTurn?(turn: ProxyTurn): void;
  onEvent?(event: ProxyEvent): void;
}

/** The routes that take a slot, besides those that are recorded. */
const GENERATING =
  /\/(completions?|messages|responses|infill|chat|embeddings?|rerank(ing)?|transcriptions)\/?$/;
/** A test stops the proxy just after its last reply, whose prompt and grammar are then still being asked for. */
const CLOSING_MS = 1000;
const LONGEST_TIMER_MS = 2 ** 31 - 1;

export class RecordingProxy {
  port = 0;
  /** Settles when the proxy has stopped, for whatever reason. */
  readonly stopped: Promise<void>;
  private readonly server: Server;
  private readonly control: ControlRoutes;
  private readonly known = new KnownServer();
  private readonly streams = new ResumableStreams();
  private readonly meter = new Meter((gauge) => this.control.showGauge(gauge));
  private readonly completer?: Completer;
  private readonly allowed: Allowed;
  private readonly forwardings = new Set<Forwarding>();
  private readonly turns = new Set<Promise<unknown>>();
  private set?: JsonObject;
  private fixes: Fix[];
  private guard: GuardSetting;
  private mends = 0;
  private tidier?: Tidier;
  private openRequests = 0;
  private idleTimer?: NodeJS.Timeout;
  private draining?: Promise<void>;
  private onStopped = (): void => undefined;

  /** Rejects with a message for the user. */
  static async start(options: ListenerOptions): Promise<RecordingProxy> {
    const proxy = new RecordingProxy(options);
    await proxy.listen();
    proxy.startTidying();
    return proxy;
  }

  private constructor(private readonly options: ListenerOptions) {
    const { host = '127.0.0.1', allowHosts = [], allowOrigins = [], fixes = [] } = options;
    const out = resolve(options.out);
    const upstream = publicAddress(options.upstream);
    this.allowed = { host, allowHosts, allowOrigins };
    this.setFields(options.set ?? {});
    this.fixes = fixes;
    this.guard = options.guard ?? { mode: 'off' };
    this.stopped = new Promise((settle) => (this.onStopped = settle));
    this.control = new ControlRoutes({
      describe: () => ({
        upstream,
        out,
        agent: options.agent,
        pid: process.pid,
        port: this.port,
        activeTurns: this.turns.size,
        set: this.set,
        fixes: this.fixes,
        guard: this.guard.mode,
        mends: this.mends,
      }),
      setFields: (set) => this.setFields(set),
      setFixes: (fixes) => (this.fixes = fixes),
      setGuard: (setting) => this.setGuard(setting),
      drain: () => this.drain(),
      stop: () => this.stop(),
    });
    this.completer = options.complete && new Completer(options.complete);
    this.server = createServer(
      { noDelay: true, requestTimeout: 0, keepAliveTimeout: 0 },
      (request, response) => {
        this.handle(request, response).catch((error: unknown) => {
          this.report(`A request could not be forwarded: ${errorMessage(error)}`);
          response.destroy();
        });
      },
    );
  }

  get url(): string {
    const { host } = this.allowed;
    const name = host === '0.0.0.0' || host === '::' ? '127.0.0.1' : host;
    return `http://${isIPv6(name) ? `[${name}]` : name}:${this.port}`;
  }

  /** Replaces the fields that are set in each request from now on; `{}` undoes it. */
  setFields(set: JsonObject): void {
    checkSettable(Object.keys(set));
    this.set = Object.keys(set).length > 0 ? { ...set } : undefined;
  }

  /** From the next request on. */
  setGuard(setting: GuardSetting): void {
    this.guard = { ...this.guard, ...setting };
    if (setting.mode !== 'ask') this.control.breakpoints.endAll();
  }

  /** Tells the user, on stderr and in attached windows. */
  report(message: string): void {
    this.publish({ type: 'problem', message });
  }

  /** Open turns are marked `stopped`, and their connections are cut. */
  async stop(): Promise<void> {
    await this.drain();
    this.server.closeAllConnections();
    this.onStopped();
  }

  private drain(): Promise<void> {
    if (this.draining !== undefined) return this.draining;
    clearTimeout(this.idleTimer);
    this.server.close();
    for (const forwarding of this.forwardings) forwarding.end({ reason: 'stopped' });
    const giveUp = setTimeout(() => this.known.stop(), CLOSING_MS);
    this.draining = Promise.allSettled([...this.turns, this.completer?.stop(), this.tidier?.stop()]).then(
      () => {
        clearTimeout(giveUp);
        this.known.stop();
      },
    );
    return this.draining;
  }

  private async listen(): Promise<void> {
    const { port, out, upstream } = this.options;
    try {
      makePrivateFolder(out);
      accessSync(out, constants.W_OK);
    } catch (error) {
      throw failureWhile(`Cannot record into ${out}:`, error, 'disk');
    }
    const target = new URL(upstream);
    const name = target.hostname.replace(/^\[|\]$/g, '');
    if (target.port === String(port) && (isLoopback(name) || ['0.0.0.0', this.allowed.host].includes(name))) {
      throw new Failure('bad-input', `Port ${port} is the server's own. Give the proxy another port.`);
    }
    try {
      await once(this.server.listen(port, this.allowed.host), 'listening');
    } catch (error) {
      const taken = asObject(error)?.code === 'EADDRINUSE';
      const message = taken
        ? `Port ${port} is already in use. Stop what uses it, or choose another port.`
        : `Cannot listen on ${this.allowed.host}:${port}: ${errorMessage(error)}`;
      throw new Failure(taken ? 'in-use' : 'bad-input', message, { cause: error });
    }
    this.server.on('error', (error) => this.report(error.message));
    this.port = Number(asObject(this.server.address())?.port);
    this.countRequests(0);
  }

  private startTidying(): void {
    const { out, tidy } = this.options;
    if (tidy === undefined || (!tidy.compress && tidy.budgetBytes === undefined)) return;
    const busy = (file: string): boolean => this.completer?.has(file) === true;
    this.tidier = new Tidier(resolve(out), tidy, busy, (message) => this.report(message));
  }

  private async handle(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const refused = refusal(request, this.allowed);
    if (refused !== undefined) {
      sendError(response, 403, 'permission_error', refused);
      return;
    }
    this.countRequests(1);
    response.once('close', () => this.countRequests(-1));

    const target = targetOf(request);
    const path = target.replace(/\?.*/s, '');
    if (path.startsWith(CONTROL_PREFIX)) return this.control.handle(path, request, response);
    if (this.draining !== undefined) return void response.destroy();

    const api = request.method === 'POST' ? apiAt(path) : undefined;
    if (api !== undefined || (request.method === 'POST' && GENERATING.test(path))) {
      this.completer?.requestBegan();
      response.once('close', () => this.completer?.requestEnded());
      this.publish({ type: 'request' });
    }
    const forwarding = new Forwarding(this.options.upstream, this.streams, target, request, response);
    this.forwardings.add(forwarding);
    response.once('close', () => this.forwardings.delete(forwarding));
    const { paused } = this.control;
    const { out, candidates = DEFAULT_CANDIDATES } = this.options;
    const sink = paused ? undefined : new FileSink({ dir: out }, (event) => this.publish(event));
    const hooks = this.hooks(sink);
    if (api === undefined || (paused && hooks.length === 0)) {
      forwarding.passOrResume();
      return;
    }

    if (sink) {
      const isGuarded =
        this.guard.mode !== 'off' || this.fixes.some((fix) => fix.hooks.some(({ hook }) => hook === 'guard'));
      const metered = this.meter.begin({ headers: request.headers, isGuarded });
      sink.watcher = metered;
      response.once('close', () => metered.end(forwarding.outcome));
    }
    const ifUnread = notSetNotes(Object.keys(this.set ?? {}), 'the request was passed on unread.');
    const turn = forwarding.exchange(api, path, { known: this.known, candidates, hooks, sink, ifUnread });
    this.turns.add(turn);
    if (sink) this.options.onTurn?.({ sink, ended: turn.catch(() => undefined) });
    // Until its file is closed, an older turn would pass for the newest.
    this.completer?.requestBegan();
    try {
      if ((await turn) && sink?.path !== undefined)
        this.completer?.add({ file: sink.path, upstream: forwarding.upstream });
    } finally {
      this.turns.delete(turn);
      this.completer?.recordingEnded();
    }
  }

  /** While recording is paused, only what keeps the agent working still runs. */
  private hooks(sink: FileSink | undefined): Hook[] {
    const { mode, analysis } = this.guard;
    const guard: GuardChoice = {
      always: mode !== 'off',
      analysis,
      decide: mode === 'ask' && sink ? this.control.breakpoints.of(sink) : undefined,
      onOutcome: ({ outcome }) => {
        if (outcome !== 'mended') return;
        this.mends++;
        this.publish({ type: 'status' });
      },
    };
    const fixes = [
      ...(this.options.translate && sink ? [fixOf([{ hook: 'translate' }])] : []),
      ...this.fixes,
      ...(this.set ? [fixOf([{ hook: 'set', fields: this.set }])] : []),
    ];
    return guard.always || fixes.length > 0 ? [hookOfFixes(fixes, guard)] : [];
  }

  /** A watcher is a request that stays open, so one count covers both. */
  private countRequests(change: number): void {
    const { idleExitMs } = this.options;
    this.openRequests += change;
    clearTimeout(this.idleTimer);
    if (this.openRequests > 0 || idleExitMs === undefined || this.draining !== undefined) return;
    this.idleTimer = setTimeout(() => void this.stop(), Math.min(idleExitMs, LONGEST_TIMER_MS));
  }

  private publish(event: ProxyEvent): void {
    this.control.publish(event);
    this.options.onEvent?.(event);
    if (event.type === 'turn-ended') this.tidier?.turnEnded(event.file);
  }
}
