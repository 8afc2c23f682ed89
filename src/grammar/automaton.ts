/** A lazy DFA over characters, whose states are sets of stacks. */
import { Budget, GrammarProblem } from './budget';
import { matchesChar, type Grammar, type TokenTerminal } from './rules';
import { StackTable, type Stack } from './stacks';
import { formatCount } from '../base/quote';

const STEPS_PER_TOKEN = 100_000;
/** Each character earns this many steps, so that length alone never exhausts a budget. */
export const STEPS_PER_CHAR = 500;
const MAX_CACHE_ENTRIES = 400_000;
const MAX_OVERRUNS = 8;

export const TOO_AMBIGUOUS = `The grammar is too ambiguous or recursive to follow: one token took over ${formatCount(STEPS_PER_TOKEN)} steps.`;

export function tokenBudget(): Budget {
  return new Budget(STEPS_PER_TOKEN, TOO_AMBIGUOUS);
}

export interface StackSet {
  readonly id: number;
  /** Each has a terminal on top. */
  readonly stacks: readonly Stack[];
  readonly tokenStacks: readonly { stack: Stack; terminal: TokenTerminal }[];
  readonly mayEnd: boolean;
  readonly moves: Map<number, Move>;
}

/** A cached move is charged like a new one, so that no result depends on what is cached. */
interface Move {
  to: StackSet | null;
  cost: number;
}

export class Automaton {
  readonly table = new StackTable();
  private readonly sets = new Map<string, StackSet>();
  private readonly caches = new Set<{ clear(): void }>();
  private entries = 0;
  private lastId = 0;
  private overruns = 0;

  constructor(readonly grammar: Grammar) {}

  /** Candidates that overrun one after another would each cost a whole budget. */
  get exhausted(): boolean {
    return this.overruns >= MAX_OVERRUNS;
  }

  noteOverrun(): void {
    this.overruns++;
  }

  /** `null` where nothing is left. */
  setOf(seeds: (Stack | null)[], budget: Budget): StackSet | null {
    if (seeds.length === 0) return null;
    if (this.exhausted) throw new GrammarProblem(TOO_AMBIGUOUS);
    const expanded = this.table.expand(seeds, budget);
    if (expanded.length === 0) return null;
    const key = expanded.map((stack) => stack?.id ?? 0).join();
    const known = this.sets.get(key);
    if (known) return known;
    const stacks = expanded.filter((stack) => stack !== null);
    const tokenStacks = stacks.flatMap((stack) =>
      stack.element.item.kind === 'token' ? [{ stack, terminal: stack.element.item }] : [],
    );
    const set: StackSet = {
      id: ++this.lastId,
      stacks,
      tokenStacks,
      mayEnd: expanded.includes(null),
      moves: new Map(),
    };
    this.entries += stacks.length;
    return this.remember(this.sets, key, set);
  }

  move(from: StackSet, code: number, budget: Budget): StackSet | null {
    const move = from.moves.get(code) ?? this.remember(from.moves, code, this.newMove(from, code));
    budget.spend(move.cost - STEPS_PER_CHAR);
    return move.to;
  }

  /** Every cache is filled through here, and all are emptied together when they grow too large. */
  remember<Key, Value>(cache: Map<Key, Value>, key: Key, value: Value): Value {
    if (++this.entries + this.table.size > MAX_CACHE_ENTRIES) {
      for (const full of this.caches) full.clear();
      this.caches.clear();
      this.table.clear();
      this.entries = 0;
    }
    if (cache.size === 0) this.caches.add(cache);
    cache.set(key, value);
    return value;
  }

  private newMove(from: StackSet, code: number): Move {
    const budget = tokenBudget();
    const seeds: (Stack | null)[] = [];
    for (const stack of from.stacks) {
      const { item } = stack.element;
      budget.spend(item.kind === 'char' ? 1 + (item.ranges.length >> 5) : 1);
      if (item.kind === 'char' && matchesChar(item, code)) seeds.push(this.table.advance(stack));
    }
    return { to: this.setOf(seeds, budget), cost: budget.spent };
  }
}
