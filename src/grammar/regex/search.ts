/** Searches a growing text in linear time: a lazy DFA tells whether it matches, and one run of the VM then tells where. */
import { Budget, formatCount } from '../budget';
import type { Instruction } from './program';
import { behindAfter, consume, matchesAtEnd, settle, threadKey, type Behind, type Thread } from './threads';

const RESERVE_STEPS = 1_000_000;
const STEPS_PER_BYTE = 100;
const MAX_CACHED_THREADS = 100_000;

interface SearchState {
  behind: Behind;
  threads: Thread[];
  matches: boolean;
  /** No match can begin in the text so far. */
  idle: boolean;
  next: (SearchState | undefined)[];
}

export class PatternSearch {
  private readonly budget = new Budget(
    RESERVE_STEPS,
    `The trigger patterns are too costly to follow: they took over ${formatCount(RESERVE_STEPS)} steps and ${STEPS_PER_BYTE} a byte.`,
  );
  private readonly states = new Map<string, SearchState>();
  private cachedThreads = 0;
  private current: SearchState;
  /** What precedes the text that `locate` will be given. */
  private origin: Behind = 'nothing';

  constructor(private readonly program: Instruction) {
    this.current = this.stateOf([], 'nothing');
  }

  get matches(): boolean {
    return this.current.matches;
  }

  /** Whether no text whatever can lead to a match, as when every pattern begins with `^` and has failed. */
  get hopeless(): boolean {
    const dead = [this.current, this.stateOf([], 'word'), this.stateOf([], 'other')];
    return dead.every(({ threads }) => threads.length === 0);
  }

  /** Tells whether the text would have matched had it ended after any of these bytes. */
  feed(bytes: Uint8Array): boolean {
    this.budget.spend(-STEPS_PER_BYTE * bytes.length);
    let state = this.current;
    let matched = false;
    for (let at = 0; at < bytes.length; at++) {
      const byte = bytes[at] ?? 0;
      state = state.next[byte] ?? this.follow(state, byte);
      matched ||= state.matches;
    }
    this.current = state;
    return matched;
  }

  /** Lets go of the text so far if no match can begin in it, and tells whether it did. */
  release(): boolean {
    if (this.current.idle) this.origin = this.current.behind;
    return this.current.idle;
  }

  /** In the text since the last release: where the first matching pattern's first non-empty group starts, or else its match. */
  locate(pieces: Uint8Array[]): number {
    const site = { behind: this.origin, offset: 0, budget: this.budget };
    const fresh: Thread = { at: this.program, conditions: [], marks: [] };
    let threads = settle([fresh], site);
    for (const piece of pieces) {
      for (const byte of piece) {
        site.behind = behindAfter(byte);
        site.offset++;
        threads = settle([...consume(threads, byte, site), fresh], site);
      }
    }
    const rank = ({ at }: Thread): number => (at.op === 'match' ? at.pattern : Infinity);
    const marks = threads.filter(matchesAtEnd).sort((a, b) => rank(a) - rank(b))[0]?.marks ?? [];
    for (let slot = 2; slot < marks.length; slot += 2) {
      const start = marks[slot];
      if (start !== undefined && (marks[slot + 1] ?? 0) > start) return start;
    }
    return marks[0] ?? 0;
  }

  private follow(from: SearchState, byte: number): SearchState {
    const behind = behindAfter(byte);
    const survivors = consume(from.threads, byte, { behind, offset: 0, budget: this.budget });
    return (from.next[byte] = this.stateOf(survivors, behind));
  }

  private stateOf(survivors: Thread[], behind: Behind): SearchState {
    const key = `${behind} ${survivors.map(threadKey).join()}`;
    const known = this.states.get(key);
    if (known) return known;
    const fresh: Thread = { at: this.program, conditions: [], marks: null };
    const threads = settle([...survivors, fresh], { behind, offset: 0, budget: this.budget });
    const state: SearchState = {
      behind,
      threads,
      matches: threads.some(matchesAtEnd),
      idle: survivors.length === 0,
      next: [],
    };
    // A state's table of bytes weighs about as much as 16 threads.
    this.cachedThreads += threads.length + 16;
    if (this.cachedThreads > MAX_CACHED_THREADS) {
      for (const old of this.states.values()) old.next = [];
      this.states.clear();
      this.cachedThreads = 0;
    }
    this.states.set(key, state);
    return state;
  }
}
