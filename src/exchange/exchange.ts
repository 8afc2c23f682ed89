/** The one way to send a whole turn, for the proxy, `send` and every trial. */
import type { Upstream } from '../backends/client';
import { errorMessage } from '../base/failure';
import { asString } from '../base/json';
import { type Answer, bodyOf, type Ending, type Hook, type HookContext, joined } from './hook';
import type { Outgoing, Receiver, Send, Sink } from './hook';
import type { KnownServer, NotedServer } from './known-server';
import { type Sender, sendRecorded } from './recording/record';
import type { ExchangeRequest } from './request';
import { ServerCall } from './server-call';

export class Exchange implements HookContext, Sender {
  /** Settles when the sink is closed. It rejects only if a hook fails before the server is asked. */
  readonly done: Promise<Answer>;
  readonly upstream: Upstream;
  readonly resumable: boolean;
  readonly original: Outgoing;
  readonly started = new Date().toISOString();
  private readonly startedAt = performance.now();
  private readonly abort = new AbortController();
  private ending: Ending = { reason: 'stopped' };
  private readonly detected = new Map<string | undefined, Promise<NotedServer>>();
  private readonly answers: Promise<Answer>[] = [];
  private call?: ServerCall;

  constructor(
    readonly known: KnownServer,
    readonly turn: ExchangeRequest,
    hooks: readonly Hook[],
    sink?: Sink,
  ) {
    const { upstream, api, path, body, receiver, resumable } = turn;
    const { signal } = this.abort;
    this.upstream = upstream;
    this.resumable = resumable !== undefined;
    this.original = { api, path, ...bodyOf(body), receiver, sink, signal, applied: [], notes: [] };
    this.done = this.run(hooks, sink);
  }

  /** Hangs up on the server, and keeps what has come. */
  end(ending: Ending): void {
    if (!this.abort.signal.aborted) this.ending = ending;
    this.abort.abort();
  }

  /** For a client that reads more slowly than the server writes. */
  pause(): void {
    this.call?.pause();
  }

  resume(): void {
    this.call?.resume();
  }

  now(): number {
    return Math.round((performance.now() - this.startedAt) * 100) / 100;
  }

  server({ request }: Outgoing): Promise<NotedServer> {
    const model = asString(request?.model);
    const server =
      this.detected.get(model) ?? this.known.detect(this.upstream, model, this.turn.source === 'send');
    this.detected.set(model, server);
    return server;
  }

  ask({ path, signal }: Outgoing, body: Buffer, receiver: Receiver): void {
    if (signal.aborted) return receiver.end(this.ending);
    const { query = '', headers: given = { 'content-type': 'application/json' } } = this.turn;
    // A compressed reply could be neither read as it comes nor edited.
    const headers = { ...given, 'content-length': body.length, 'accept-encoding': 'identity' };
    try {
      const call = new ServerCall(this.upstream, { method: 'POST', target: path + query, headers }, receiver);
      signal.addEventListener('abort', () => call.end(this.ending));
      (this.call = call).request.end(body);
    } catch (error) {
      receiver.end({ reason: 'unreachable', message: errorMessage(error) });
    }
  }

  private async run(hooks: readonly Hook[], sink: Sink | undefined): Promise<Answer> {
    const last: Send = (outgoing) => {
      const answer = sendRecorded(outgoing, this);
      this.answers.push(answer);
      return answer;
    };
    const answer = await joined(hooks)(this.original, last, this);
    for (const sent of this.answers) await (await sent).facts;
    await sink?.close(answer.end);
    return answer;
  }
}
