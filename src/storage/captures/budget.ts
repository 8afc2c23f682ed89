/** Removes the oldest turns until the rest fit. */
import { existsSync, lstatSync } from 'node:fs';
import { basename } from 'node:path';
import { errorMessage } from '../../base/failure';
import { inspect, isSame } from './inspect';
import { isKept, setKept } from './kept';
import { unlessMissing, type StoredTurn } from './listing';
import { currentPath } from './names';
import { removeTurn } from './remove';

export interface BudgetResult {
  removed: string[];
  /** What is left, and how much of that is kept. */
  bytes: number;
  keptBytes: number;
  /** A sentence for the user, if kept turns alone exceed the budget. */
  overBudget: string | null;
  /** A sentence for each file that could not be handled. */
  problems: string[];
}

export function megabytes(bytes: number): string {
  return `${(bytes / 2 ** 20).toLocaleString('en-US', { maximumFractionDigits: bytes < 2 ** 20 ? 2 : 1 })} MB`;
}

/** True if the turn is gone, whoever removed it. */
async function evict(turn: StoredTurn, busy?: (file: string) => boolean): Promise<boolean> {
  const file = currentPath(turn.file);
  const found = await inspect(file).catch(unlessMissing);
  if (found?.hasExperiment) await setKept(file, true);
  else if (found?.finished) {
    const untouched = (): boolean => isSame(found.stats, lstatSync(file, { throwIfNoEntry: false }));
    await removeTurn(file, () => !isKept(file) && !busy?.(file) && untouched());
  }
  turn.kept = isKept(file);
  return !existsSync(currentPath(file));
}

export async function enforceBudget(
  turns: StoredTurn[],
  budgetBytes: number,
  busy?: (file: string) => boolean,
): Promise<BudgetResult> {
  const total = (some: StoredTurn[]): number => some.reduce((sum, turn) => sum + turn.bytes, 0);
  const removed: string[] = [];
  const problems: string[] = [];
  const oldestFirst = turns.toSorted((a, b) => (basename(a.file) < basename(b.file) ? -1 : 1));
  let bytes = total(turns);
  // The newest turn stays: otherwise a budget full of kept turns would remove each turn before anyone saw it.
  for (const turn of oldestFirst.slice(0, -1)) {
    if (bytes <= budgetBytes) break;
    try {
      if (turn.kept || busy?.(turn.file) || !(await evict(turn, busy))) continue;
      removed.push(turn.file);
      bytes -= turn.bytes;
    } catch (error) {
      problems.push(`${turn.file} could not be removed: ${errorMessage(error)}`);
    }
  }
  const keptBytes = total(turns.filter(({ kept }) => kept));
  const overBudget =
    keptBytes > budgetBytes
      ? `Kept turns alone take ${megabytes(keptBytes)}, more than the budget of ${megabytes(budgetBytes)}. They stay, but every other turn is removed once a newer one is recorded.`
      : null;
  return { removed, bytes, keptBytes, overBudget, problems };
}
