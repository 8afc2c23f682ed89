/** The questions that the recorder asks a server on a turn's behalf, each within a time limit. */
import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { describeFailure, type Upstream } from '../../backends/client';
import { ControlTokens, type Asking } from '../../backends/control-tokens';
import { readFacts, UNKNOWN_SERVER, type ServerFacts } from '../../backends/facts';
import { EarlierGrammars } from '../../backends/known-grammars';
import { readSlots, type Slot } from '../../backends/slots';
import type { NoteRecord } from '../../trace/records';

/** For a question that no model has to answer, which usually takes a millisecond. */
export const QUICK_MS = 1500;
const LONGEST_HOLD_MS = 250;

export class Inquiries {
  readonly grammars = new EarlierGrammars();
  private readonly tokensByIdentity = new Map<string, ControlTokens>();
  private readonly looks = new Set<Promise<unknown>>();
  private readonly stopping = new AbortController();

  constructor() {
    setMaxListeners(0, this.stopping.signal);
  }

  stop(): void {
    this.stopping.abort();
  }

  /** Asked anew for each turn: the server may have come back as another build, or with another model. */
  async learn(upstream: Upstream, model?: string): Promise<{ facts: ServerFacts; notes: NoteRecord[] }> {
    try {
      return {
        facts: await this.within(QUICK_MS, (signal) => readFacts(upstream, model, signal)),
        notes: [],
      };
    } catch (error) {
      const message = `The server did not say what it is, so only what suits every build was added. ${describeFailure(error)}`;
      return { facts: UNKNOWN_SERVER, notes: [{ type: 'note', code: 'server-unknown', message }] };
    }
  }

  controlTokens({ identity }: ServerFacts): ControlTokens | undefined {
    if (identity === undefined) return undefined;
    const tokens = this.tokensByIdentity.get(identity) ?? new ControlTokens();
    this.tokensByIdentity.set(identity, tokens);
    return tokens;
  }

  lookAtSlots({ upstream, model, signal }: Asking): Promise<Slot[]> {
    const look = readSlots(upstream, model, signal);
    const over: Promise<unknown> = Promise.allSettled([look]).then(() => this.looks.delete(over));
    this.looks.add(over);
    return look;
  }

  /**
   * A new request could take over a slot that is about to be read. Waiting costs it next to nothing,
   * as the server answers `/slots` from the queue in which the request would wait too.
   */
  async slotsRead(): Promise<void> {
    if (this.looks.size === 0) return;
    await Promise.race([Promise.all(this.looks), sleep(LONGEST_HOLD_MS, undefined, { ref: false })]);
  }

  async within<T>(ms: number, ask: (signal: AbortSignal) => Promise<T>): Promise<T> {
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
