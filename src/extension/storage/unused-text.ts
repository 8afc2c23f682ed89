/** Shared text that no turn uses is removed only here, once the user has seen its size. */
import * as vscode from 'vscode';
import { plural } from '../../base/quote';
import { bytesOf, describeUnused, removeUnusedText, sizeText, unusedTextIn } from '../../app/captures';
import { notify } from '../notify';

export const REMOVE_UNUSED = 'Remove Unused Text…';

export async function offerRemoval(folders: readonly string[], remove: () => Promise<void>): Promise<void> {
  const found = await unusedTextIn(folders);
  if (found.length > 0) notify('warning', describeUnused(bytesOf(found)), { [REMOVE_UNUSED]: remove });
}

/** Gives the folders that it changed. */
export async function confirmAndRemoveUnused(folders: readonly string[]): Promise<string[]> {
  const found = await unusedTextIn(folders);
  if (found.length === 0) {
    notify('info', 'No capture holds unused text.');
    return [];
  }
  const answer = await vscode.window.showWarningMessage(
    `Remove ${sizeText(bytesOf(found))} of unused text from ${plural(found.length, 'capture')}?`,
    {
      modal: true,
      detail:
        'No turn there uses it. If you moved a turn out of its capture, put it back first, or it may never open again. This cannot be undone.',
    },
    'Remove',
  );
  if (answer === undefined) return [];
  notify('info', `Removed ${sizeText(await removeUnusedText(found))} of unused text.`);
  return found.map(({ folder }) => folder);
}
