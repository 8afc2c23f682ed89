/** Compresses finished turns, then holds them to a budget. Any number of processes may do so at once. */
import { dirname } from 'node:path';
import { errorMessage } from '../../base/failure';
import { enforceBudget, type BudgetResult } from './budget';
import { compressTurn } from './compress';
import { captureFolders, storedTurns, unlessMissing, type StoredTurn } from './listing';
import { isSamePath } from './names';
import { removeIfEmpty, removeLeftovers } from './remove';

export interface TidyOptions {
  /** A turn is compressed once it has not changed for this long. */
  olderThanMs: number;
  /** Without it nothing is removed. */
  budgetBytes?: number;
  /** Turns to leave alone. One that has no end record yet is left alone anyway. */
  busy?: (file: string) => boolean;
}

export interface TidyResult extends BudgetResult {
  /** By their names from before. */
  compressed: string[];
}

async function tidy(folders: string[], options: TidyOptions): Promise<TidyResult> {
  const { olderThanMs, budgetBytes = Infinity, busy } = options;
  const compressed: string[] = [];
  const problems: string[] = [];
  const listed: StoredTurn[][] = [];
  const isDue = ({ file, modified }: StoredTurn): boolean =>
    !file.endsWith('.gz') && Date.now() - Math.floor(modified) >= olderThanMs && !busy?.(file);

  for (const folder of folders) {
    try {
      await removeLeftovers(folder);
      const turns = await storedTurns(folder);
      const due = turns.filter(isDue);
      for (const { file } of due) {
        try {
          if (await compressTurn(file, busy).catch(unlessMissing)) compressed.push(file);
        } catch (error) {
          problems.push(`${file} could not be compressed: ${errorMessage(error)}`);
        }
      }
      listed.push(due.length > 0 ? await storedTurns(folder) : turns);
    } catch (error) {
      problems.push(`${folder} could not be tidied: ${errorMessage(error)}`);
    }
  }
  const budget = await enforceBudget(listed.flat(), budgetBytes, busy);
  return { ...budget, compressed, problems: [...problems, ...budget.problems] };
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
