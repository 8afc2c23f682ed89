/**
 * A Pike VM that takes one byte at a time. Since later bytes are not there yet,
 * a thread passes a lookahead at once and carries it along as a condition.
 */
import type { Budget } from '../budget';
import { matchesChar } from '../rules';
import type { Instruction } from './program';
import { WORD } from './syntax';

/** All that `^` and `\b` need to know of the text so far. */
export type Behind = 'nothing' | 'word' | 'other';

export interface Site {
  behind: Behind;
  offset: number;
  budget: Budget;
}

interface Condition {
  negated: boolean;
  threads: Thread[];
  key: string;
}

export interface Thread {
  at: Instruction;
  conditions: readonly Condition[];
  /** Offsets by slot, or `null` while only the fact of a match matters. */
  marks: readonly (number | undefined)[] | null;
}

export function behindAfter(byte: number): Behind {
  return matchesChar(WORD, byte) ? 'word' : 'other';
}

export function threadKey({ at, conditions }: Thread): string {
  return conditions.length === 0 ? `${at.id}` : `${at.id}${conditions.map(({ key }) => key).join('')}`;
}

/** The conditions with one more lookahead, which may already be decided. `null` if it has failed. */
function withLookahead(
  conditions: readonly Condition[],
  seeds: Thread[],
  negated: boolean,
  site: Site,
): readonly Condition[] | null {
  const threads = settle(seeds, site);
  const matched = threads.some((thread) => thread.at.op === 'match' && thread.conditions.length === 0);
  if (matched || threads.length === 0) return matched === negated ? null : conditions;
  const key = `(${negated ? '!' : '='}${threads.map(threadKey).join()})`;
  site.budget.spend(conditions.length + (key.length >> 4));
  return conditions.some((known) => known.key === key)
    ? conditions
    : [...conditions, { negated, threads, key }];
}

/** Runs the threads until each waits for a byte or has matched, keeping their order of priority. */
export function settle(seeds: Thread[], site: Site): Thread[] {
  const settled: Thread[] = [];
  const seen = new Set<string>();
  const pending = seeds.toReversed();
  for (let thread = pending.pop(); thread; thread = pending.pop()) {
    const key = threadKey(thread);
    site.budget.spend(1 + (key.length >> 4));
    if (seen.has(key)) continue;
    seen.add(key);
    const { at, conditions, marks } = thread;
    if (at.op === 'byte' || at.op === 'match') {
      settled.push(thread);
    } else if (at.op === 'fork') {
      for (const option of at.options.toReversed()) pending.push({ at: option, conditions, marks });
    } else if (at.op === 'mark') {
      const updated = marks && marks.slice();
      if (updated) updated[at.slot] = site.offset;
      site.budget.spend((updated?.length ?? 0) >> 4);
      pending.push({ at: at.next, conditions, marks: updated });
    } else if (at.op === 'start') {
      if (site.behind === 'nothing') pending.push({ at: at.next, conditions, marks });
    } else {
      const body = at.op === 'look' ? at.body : at.wordByte;
      const negated = at.op === 'look' ? at.negated : at.negated !== (site.behind === 'word');
      const required = withLookahead(conditions, [{ at: body, conditions: [], marks: null }], negated, site);
      if (required) pending.push({ at: at.next, conditions: required, marks });
    }
  }
  return settled;
}

/** Takes settled threads over a byte; `site` is the place after it. A thread that has matched stays. */
export function consume(threads: Thread[], byte: number, site: Site): Thread[] {
  const survivors: Thread[] = [];
  for (const { at, conditions, marks } of threads) {
    site.budget.spend(at.op === 'byte' ? 1 + (at.bytes.ranges.length >> 6) : 1);
    if (at.op === 'byte' && !matchesChar(at.bytes, byte)) continue;
    let left: readonly Condition[] | null = [];
    for (const condition of conditions) {
      left &&= withLookahead(left, consume(condition.threads, byte, site), condition.negated, site);
    }
    if (left) survivors.push({ at: at.op === 'byte' ? at.next : at, conditions: left, marks });
  }
  return survivors;
}

/** Whether a settled thread is a match if the text ends here. */
export function matchesAtEnd({ at, conditions }: Thread): boolean {
  return (
    at.op === 'match' && conditions.every(({ threads, negated }) => threads.some(matchesAtEnd) !== negated)
  );
}
