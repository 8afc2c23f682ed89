/** Compresses finished turns, then holds them to a budget. Any number of processes may do so at once. */
import { dirname } from 'node:path';
import { errorMessage } from '../../base/failure';
import { packClaims } from '../shared/claims';
import { usageOf, type CountedTurn } from '../shared/usage';
import { DiskTally, type BudgetResult } from './budget';
import { compressTurn, type Sharing } from './compress';
import { captureFolders, storedTurns, unlessMissing, type StoredTurn } from './listing';
import { isSamePath } from './names';
import { removeIfEmpty, removeLeftovers, removeRemains } from './remove';

export interface TidyOptions {
  /** A turn is compressed once it has not changed for this long. */
  olderThanMs: number;
  /** Without it each turn stands alone. */
  share?: Sharing;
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
  /** What is left. With no budget, nothing is counted. */
  tally: DiskTally;
}

async function tidy(folders: string[], options: TidyOptions): Promise<TidyResult> {
  const { olderThanMs, budgetBytes = Infinity, busy, share } = options;
  const compressed: string[] = [];
  const problems: string[] = [];
  const listed: CountedTurn[][] = [];
  let unusedBytes = 0;
  const sweep = (folder: string): Promise<unknown> =>
    removeRemains(folder).catch((error: unknown) =>
      problems.push(`Deleted turns' text could not be removed from ${folder}: ${errorMessage(error)}`),
    );
  const isDue = ({ file, modified }: StoredTurn): boolean =>
    (share === 'all' || !file.endsWith('.gz')) && Date.now() - Math.floor(modified) >= olderThanMs;

  for (const folder of folders) {
    try {
      await removeLeftovers(folder);
      // This finishes a deletion that was killed.
      await sweep(folder);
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
      if (due.length > 0)
        await packClaims(folder).catch((error: unknown) =>
          problems.push(`${folder} could not be tidied: ${errorMessage(error)}`),
        );
      if (budgetBytes === Infinity) continue;
      const usage = await usageOf(folder, due.length > 0 ? undefined : turns);
      listed.push(usage.turns);
      unusedBytes += usage.unused.bytes;
    } catch (error) {
      problems.push(`${folder} could not be tidied: ${errorMessage(error)}`);
    }
  }
  const tally = new DiskTally(listed.flat(), unusedBytes);
  const budget = await tally.trim(budgetBytes, busy);
  for (const folder of new Set(budget.removed.map((file) => dirname(file)))) await sweep(folder);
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
