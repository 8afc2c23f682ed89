/** What the turns of one recorder share: grammars and control tokens seen so far, and open looks at `/slots`. */
import { setTimeout as sleep } from 'node:timers/promises';
import { LRUCache } from 'lru-cache';
import type { GrammarRecord } from '../../trace/records';
import type { ServerFacts } from '../backend';
import type { Deadlines } from '../deadlines';
import { type Asking, ControlTokens } from './control-tokens';
import { readSlots, type Slot } from './slots';

const LONGEST_HOLD_MS = 250;

export class ServerMemory {
  /** By `grammarKey`, each with the source that it had in its own turn. */
  readonly grammars = new LRUCache<string, GrammarRecord>({ max: 64 });
  private readonly tokensByIdentity = new LRUCache<string, ControlTokens>({
    max: 64,
    memoMethod: () => new ControlTokens(),
  });
  private readonly looks = new Set<Promise<unknown>>();

  constructor(readonly deadlines: Deadlines) {}

  controlTokens({ identity }: ServerFacts): ControlTokens | undefined {
    return identity === undefined ? undefined : this.tokensByIdentity.memo(identity);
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
}
