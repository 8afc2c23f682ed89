/** Shared text that no turn uses is removed only here, once the user has seen its size. */
import * as vscode from 'vscode';
import { plural } from '../../base/quote';
import { describeUnused, sizeText } from '../../storage/captures/budget';
import { removeUnused } from '../../storage/shared/sweep';
import { usageOf, type UnusedParts } from '../../storage/shared/usage';
import { notify } from '../notify';

export const REMOVE_UNUSED = 'Remove Unused Text…';

const total = (found: UnusedParts[]): number => found.reduce((sum, { bytes }) => sum + bytes, 0);

async function unusedIn(folders: readonly string[]): Promise<UnusedParts[]> {
  const found: UnusedParts[] = [];
  for (const folder of folders) found.push((await usageOf(folder)).unused);
  return found.filter(({ parts }) => parts.length > 0);
}

export async function offerRemoval(folders: readonly string[], remove: () => Promise<void>): Promise<void> {
  const found = await unusedIn(folders);
  if (found.length > 0) notify('warning', describeUnused(total(found)), { [REMOVE_UNUSED]: remove });
}

/** Gives the folders that it changed. */
export async function confirmAndRemoveUnused(folders: readonly string[]): Promise<string[]> {
  const found = await unusedIn(folders);
  if (found.length === 0) {
    notify('info', 'No capture holds unused text.');
    return [];
  }
  const answer = await vscode.window.showWarningMessage(
    `Remove ${sizeText(total(found))} of unused text from ${plural(found.length, 'capture')}?`,
    {
      modal: true,
      detail:
        'No turn there uses it. If you moved a turn out of its capture, put it back first, or it may never open again. This cannot be undone.',
    },
    'Remove',
  );
  if (answer === undefined) return [];
  let removed = 0;
  for (const unused of found) removed += await removeUnused(unused);
  notify('info', `Removed ${sizeText(removed)} of unused text.`);
  return found.map(({ folder }) => folder);
}
