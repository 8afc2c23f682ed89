/** What exchanges learn of their server and carry from turn to turn. A proxy has one, and so has a run of trials. */
import type { Backend, Observer } from '../backends/backend';
import { describeFailure, PATIENCE_MS, type Upstream } from '../backends/client';
import { Deadlines, QUICK_MS } from '../backends/deadlines';
import { GENERIC, GENERIC_SERVER } from '../backends/generic';
import { type DetectedServer, detectServer } from '../backends/registry';
import type { NoteRecord } from '../trace/records';

export type NotedServer = DetectedServer & { notes: NoteRecord[] };

const NOT_LLAMA: NoteRecord = {
  type: 'note',
  code: 'server-unknown',
  message: 'The server does not answer as llama-server does, so nothing was added to the request.',
};

export class KnownServer {
  private readonly deadlines = new Deadlines();
  private readonly observers = new Map<Backend, Observer>();
  private last: DetectedServer = { backend: GENERIC, facts: GENERIC_SERVER };

  /** `ask` says what the server is. */
  constructor(private readonly ask = detectServer) {}

  /** Gives up the questions that are open, so that every turn can close at once. */
  stop(): void {
    this.deadlines.stop();
  }

  /**
   * Asked anew for each turn: the server may have come back as another build, or with another model.
   * `canWait`: no agent is held up by a slow answer.
   */
  async detect(upstream: Upstream, model: string | undefined, canWait: boolean): Promise<NotedServer> {
    try {
      this.last = await this.deadlines.within(canWait ? PATIENCE_MS : QUICK_MS, (signal) =>
        this.ask(upstream, model, signal),
      );
      return { ...this.last, notes: this.last.facts === GENERIC_SERVER ? [NOT_LLAMA] : [] };
    } catch (error) {
      // A busy server is most likely what it was. One that was never known may refuse any addition.
      const { backend } = this.last;
      const isKnown = backend !== GENERIC;
      const facts = isKnown
        ? { server: { type: 'server', flavor: 'unknown' } as const, router: false }
        : GENERIC_SERVER;
      const added = isKnown ? 'only what suits every build' : 'nothing';
      const message = `The server did not say what it is, so ${added} was added. ${describeFailure(error)}`;
      return { backend, facts, notes: [{ type: 'note', code: 'server-unknown', message }] };
    }
  }

  observerOf(backend: Backend): Observer {
    const observer = this.observers.get(backend) ?? backend.observer(this.deadlines);
    this.observers.set(backend, observer);
    return observer;
  }
}
