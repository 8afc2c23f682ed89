/** Searches a growing text in linear time: a lazy DFA tells whether it matches, and one run of the VM then tells where. */
import { Budget } from '../budget';
import type { Instruction } from './program';
import { behindAfter, consume, matchesAtEnd, settle, threadKey, type Behind, type Thread } from './threads';
import { formatCount } from '../../base/quote';

const RESERVE_STEPS = 1_000_000;
const STEPS_PER_BYTE = 100;
const MAX_CACHED_THREADS = 100_000;
/** A search takes over an earlier one's states only while they were cheap, so that it is spared next to none of its budget. */
const MAX_INHERITED_STEPS = RESERVE_STEPS / 100;

interface SearchState {
  behind: Behind;
  threads: Thread[];
  matches: boolean;
  /** No match can begin in the text so far. */
  idle: boolean;
  next: (SearchState | undefined)[];
}

/** The part of a program's DFA that has been built. */
interface StateTable {
  states: Map<string, SearchState>;
  threads: number;
  /** The steps that building it took. */
  cost: number;
}

const tables = new WeakMap<Instruction, StateTable>();

export interface Match {
  pattern: number;
  start: number;
  /** Where the first group that is not empty starts, or else the match. */
  groupStart: number;
}

function matchOf({ at, marks }: Thread): Match[] {
  if (at.op !== 'match' || !marks) return [];
  const start = marks[0] ?? 0;
  const group = marks.find(
    (offset, slot) => slot > 0 && slot % 2 === 0 && offset !== undefined && (marks[slot + 1] ?? 0) > offset,
  );
  return [{ pattern: at.pattern, start, groupStart: group ?? start }];
}

export class PatternSearch {
  private readonly budget = new Budget(
    RESERVE_STEPS,
    `The trigger patterns are too costly to follow: they took over ${formatCount(RESERVE_STEPS)} steps and ${STEPS_PER_BYTE} a byte.`,
  );
  private readonly table: StateTable;
  private current: SearchState;
  /** What precedes the text that `locate` will be given. */
  private origin: Behind = 'nothing';

  constructor(private readonly program: Instruction) {
    const earlier = tables.get(program);
    this.table =
      earlier && earlier.cost <= MAX_INHERITED_STEPS ? earlier : { states: new Map(), threads: 0, cost: 0 };
    tables.set(program, this.table);
    this.current = this.building(() => this.stateOf([], 'nothing'));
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

  /** The matches in the text since the last release: by pattern, and then the preferred one first. */
  locate(pieces: Uint8Array[]): Match[] {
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
    return threads
      .filter(matchesAtEnd)
      .flatMap(matchOf)
      .sort((a, b) => a.pattern - b.pattern);
  }

  private follow(from: SearchState, byte: number): SearchState {
    const behind = behindAfter(byte);
    const site = { behind, offset: 0, budget: this.budget };
    return (from.next[byte] = this.building(() => this.stateOf(consume(from.threads, byte, site), behind)));
  }

  private building(build: () => SearchState): SearchState {
    const before = this.budget.spent;
    try {
      return build();
    } finally {
      this.table.cost += this.budget.spent - before;
    }
  }

  private stateOf(survivors: Thread[], behind: Behind): SearchState {
    const key = `${behind} ${survivors.map(threadKey).join()}`;
    const known = this.table.states.get(key);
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
    this.table.threads += threads.length + 16;
    if (this.table.threads > MAX_CACHED_THREADS) {
      for (const old of this.table.states.values()) old.next = [];
      this.table.states.clear();
      this.table.threads = 0;
    }
    this.table.states.set(key, state);
    return state;
  }
}
