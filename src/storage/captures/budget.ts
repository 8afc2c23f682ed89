/** Removes the oldest turns until the rest fit. */
import { existsSync, lstatSync } from 'node:fs';
import { basename } from 'node:path';
import { errorMessage } from '../../base/failure';
import type { CountedTurn } from '../shared/usage';
import { inspect, isSame } from './inspect';
import { isKept, setKept } from './kept';
import { unlessMissing, type StoredTurn } from './listing';
import { currentPath, plainPath } from './names';
import { removeTurn } from './remove';

export interface BudgetResult {
  removed: string[];
  /** What is left, and how much of that is kept. */
  bytes: number;
  keptBytes: number;
  /** Shared text that no turn uses, and that only the user may remove. It is not in `bytes`. */
  unusedBytes: number;
  /** A sentence for the user, if kept turns alone exceed the budget. */
  overBudget: string | null;
  /** A sentence for each file that could not be handled. */
  problems: string[];
}

export function sizeText(bytes: number): string {
  if (bytes > 0 && bytes < 100 * 2 ** 10) return `${Math.ceil(bytes / 2 ** 10)} KB`;
  return `${(bytes / 2 ** 20).toLocaleString('en-US', { maximumFractionDigits: bytes < 2 ** 20 ? 2 : 1 })} MB`;
}

export function describeUnused(bytes: number): string {
  return `${sizeText(bytes)} of shared text is used by no turn here. It stays on disk, since a turn that was moved away may need it.`;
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

/** Unused text counts up to this share of the budget. More would cost every turn, and still not make it fit. */
const UNUSED_SHARE = 0.5;
/** So many of the oldest kept turns are checked for an unkeeping at each trim. The others wait for the next listing. */
const RECHECKED_TURNS = 16;

const total = (turns: StoredTurn[]): number => turns.reduce((sum, turn) => sum + turn.bytes, 0);
const nameOf = (file: string): string => basename(plainPath(file));

/** The turns on disk as of one listing, kept up with those that are added and removed through it. */
export class DiskTally {
  /** The oldest first. */
  private readonly turns: CountedTurn[];
  private bytes: number;

  constructor(
    turns: CountedTurn[],
    private unusedBytes: number,
  ) {
    const named = turns.map((turn) => ({ turn, name: nameOf(turn.file) }));
    this.turns = named.sort((a, b) => (a.name < b.name ? -1 : 1)).map(({ turn }) => turn);
    this.bytes = total(turns);
  }

  /** Counts a turn that has just ended, which the listing may have seen half written. */
  add(file: string): void {
    const stats = lstatSync(file, { throwIfNoEntry: false });
    if (stats === undefined) return;
    const name = nameOf(file);
    const before = this.turns.findLastIndex((turn) => nameOf(turn.file) <= name);
    let turn = this.turns[before];
    if (turn === undefined || nameOf(turn.file) !== name) {
      turn = { file, bytes: 0, modified: stats.mtimeMs, kept: false };
      this.turns.splice(before + 1, 0, turn);
    }
    this.bytes += stats.size - turn.bytes;
    turn.bytes = stats.size;
  }

  /** The shared parts of the removed turns are left for a sweep. */
  async trim(budgetBytes: number, busy?: (file: string) => boolean): Promise<BudgetResult> {
    const removed: string[] = [];
    const problems: string[] = [];
    const isOver = (): boolean =>
      this.bytes + Math.min(this.unusedBytes, budgetBytes * UNUSED_SHARE) > budgetBytes;
    // The newest turn stays: otherwise a budget full of kept turns would remove each turn before anyone saw it.
    for (let at = 0; at < this.turns.length - 1 && isOver(); at++) {
      const turn = this.turns[at];
      if (turn === undefined) break;
      if (turn.kept && at < RECHECKED_TURNS) turn.kept = isKept(turn.file);
      if (turn.kept || busy?.(turn.file)) continue;
      try {
        if (!(await evict(turn, busy))) continue;
        removed.push(turn.file);
        this.bytes -= turn.bytes;
        this.unusedBytes += turn.lastingBytes ?? 0;
        this.turns.splice(at--, 1);
      } catch (error) {
        problems.push(`${turn.file} could not be removed: ${errorMessage(error)}`);
      }
    }
    const keptBytes = total(this.turns.filter(({ kept }) => kept));
    const overBudget =
      keptBytes > budgetBytes
        ? `Kept turns alone take ${sizeText(keptBytes)}, more than the budget of ${sizeText(budgetBytes)}. They stay, but every other turn is removed once a newer one is recorded.`
        : null;
    return { removed, bytes: this.bytes, keptBytes, unusedBytes: this.unusedBytes, overBudget, problems };
  }
}
