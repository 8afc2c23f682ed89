/** What the turns of one recorder share: grammars and control tokens seen so far, and open looks at `/slots`. */
import { EventEmitter, once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { LRUCache } from 'lru-cache';
import type { GrammarRecord } from '../../trace/records';
import type { ServerFacts } from '../backend';
import type { Deadlines } from '../deadlines';
import { type VocabularySource, ControlTokens } from './control-tokens';
import { readSlots, type Slot } from './slots';

const LONGEST_HOLD_MS = 250;
/** An agent that has not asked again by then is most likely running a tool. */
const PAUSE_MS = 200;

export class ServerMemory {
  /** By the server's identity and `grammarKey`, each with the source that it had in its own turn. */
  readonly grammars = new LRUCache<string, GrammarRecord>({ max: 64 });
  private readonly tokensByIdentity = new LRUCache<string, ControlTokens>({
    max: 64,
    memoMethod: () => new ControlTokens(),
  });
  private readonly looks = new Set<Promise<unknown>>();
  /** The turns that may yet show their grammar. */
  private readonly searches = new Set<{ key: string }>();
  private readonly events = new EventEmitter().setMaxListeners(0);
  private openReplies = 0;
  private paused = true;
  private pauseTimer?: NodeJS.Timeout;

  constructor(readonly deadlines: Deadlines) {}

  controlTokens({ identity }: ServerFacts): ControlTokens | undefined {
    return identity === undefined ? undefined : this.tokensByIdentity.memo(identity);
  }

  /** Gives the function that ends it. `key` is a `grammarKey`. */
  beginSearch(key: string): () => void {
    const search = { key };
    this.searches.add(search);
    return () => {
      if (this.searches.delete(search)) this.events.emit('searched');
    };
  }

  /** Waits for the turns with this key that are open now, or until `found` holds or `signal` fires. */
  async searchesOver(key: string, found: () => boolean, signal: AbortSignal): Promise<void> {
    const others = [...this.searches].filter((search) => search.key === key);
    while (!found() && !signal.aborted && others.some((search) => this.searches.has(search)))
      await this.next('searched', signal);
  }

  requestSent(): void {
    this.openReplies++;
    this.paused = false;
    clearTimeout(this.pauseTimer);
  }

  replyEnded(): void {
    if (--this.openReplies > 0) return;
    this.pauseTimer = setTimeout(() => {
      this.paused = true;
      this.events.emit('pause');
    }, PAUSE_MS).unref();
  }

  /** Waits until no agent is waiting for the server, or until `signal` fires. */
  async pause(signal: AbortSignal): Promise<void> {
    if (!this.paused) await this.next('pause', signal);
  }

  private next(event: 'searched' | 'pause', signal: AbortSignal): Promise<unknown> {
    return once(this.events, event, { signal }).catch(() => undefined);
  }

  lookAtSlots({ upstream, model, signal }: VocabularySource): Promise<Slot[]> {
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
}
