/** Compresses finished turns, then holds them to a budget. Any number of processes may do so at once. */
import { dirname, resolve } from 'node:path';
import { errorMessage } from '../../base/failure';
import { sweepParts, withSharedBytes } from '../shared/sweep';
import { DiskTally, type BudgetResult } from './budget';
import { compressTurn, type Sharing } from './compress';
import { captureFolders, storedTurns, unlessMissing, type StoredTurn } from './listing';
import { isSamePath } from './names';
import { LEFTOVER_MS, removeIfEmpty, removeLeftovers, removeRemains } from './remove';

export interface TidyOptions {
  /** A turn is compressed once it has not changed for this long. */
  olderThanMs: number;
  /** Without it each turn stands alone. */
  share?: Sharing;
  /** Unused parts go now, however young. They do anyway where the budget removes a turn. */
  sweepNow?: boolean;
  /** Is called before each turn that is due. */
  onTurn?: () => void;
  /** Without it nothing is removed. */
  budgetBytes?: number;
  /** Turns to leave alone. One that has no end record yet is left alone anyway. */
  busy?: (file: string) => boolean;
}

export interface TidyResult extends BudgetResult {
  /** By their names from before. */
  compressed: string[];
  /** What is left. With no budget, it leaves out shared parts. */
  tally: DiskTally;
}

async function tidy(folders: string[], options: TidyOptions): Promise<TidyResult> {
  const { olderThanMs, budgetBytes = Infinity, busy, share, sweepNow } = options;
  const compressed: string[] = [];
  const problems: string[] = [];
  const listed: StoredTurn[][] = [];
  const isDue = ({ file, modified }: StoredTurn): boolean =>
    (share === 'all' || !file.endsWith('.gz')) && Date.now() - Math.floor(modified) >= olderThanMs;

  for (const folder of folders) {
    try {
      await removeLeftovers(folder);
      const turns = await storedTurns(folder);
      const due = turns.filter(isDue);
      for (const { file } of due) {
        if (busy?.(file)) continue;
        options.onTurn?.();
        try {
          if (await compressTurn(file, busy, share).catch(unlessMissing)) compressed.push(file);
        } catch (error) {
          problems.push(`${file} could not be compressed: ${errorMessage(error)}`);
        }
      }
      const left = due.length > 0 ? await storedTurns(folder) : turns;
      listed.push(budgetBytes === Infinity ? left : await withSharedBytes(folder, left));
    } catch (error) {
      problems.push(`${folder} could not be tidied: ${errorMessage(error)}`);
    }
  }
  const tally = new DiskTally(listed.flat());
  const budget = await tally.trim(budgetBytes, busy);
  const trimmed = new Set(budget.removed.map((file) => resolve(dirname(file))));
  for (const folder of folders) {
    // The slow sweep finishes a deletion or a compaction that was killed.
    const sweep =
      sweepNow || trimmed.has(resolve(folder)) ? removeRemains(folder) : sweepParts(folder, LEFTOVER_MS);
    await sweep.catch((error: unknown) => problems.push(errorMessage(error)));
  }
  return { ...budget, compressed, tally, problems: [...problems, ...budget.problems] };
}

/** Never rejects: what fails is in `problems`, and the rest is done. */
export function tidyCapture(folder: string, options: TidyOptions): Promise<TidyResult> {
  return tidy([folder], options);
}

/** One budget for all captures under `root`. A capture goes with its last turn, unless it is `live`. */
export async function tidyRoot(root: string, options: TidyOptions & { live?: string }): Promise<TidyResult> {
  const result = await tidy(await captureFolders(root), options);
  for (const folder of new Set(result.removed.map((file) => dirname(file)))) {
    if (options.live === undefined || !isSamePath(folder, options.live)) await removeIfEmpty(folder);
  }
  return result;
}
