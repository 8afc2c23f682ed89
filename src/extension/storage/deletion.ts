/** Deletes turns and captures, after a question that names the kept turns among them. */
import { dirname, join } from 'node:path';
import * as vscode from 'vscode';
import {
  sizeText,
  isBeingRecorded,
  entriesOf,
  storedTurns,
  type StoredTurn,
  isSamePath,
  isSameTurn,
  removeEmptyCapture,
  removeRemains,
  removeTurns,
} from '../../app/captures';
import { errorMessage } from '../../base/failure';
import { plural } from '../../base/quote';
import { describeCapture, listCaptures } from '../../app/capture-folders';
import type { Connection } from '../connection/connection';
import { notify } from '../notify';
import { plainText } from '../plain-text';
import type { ListedTurn } from '../timeline/timeline-panel';
import { closeCaptureTabs, closeTurnTabs } from './turn-tabs';
import { confirmAndRemoveUnused, offerRemoval } from './unused-text';

const NAMED_TURNS = 8;

interface NamedTurn extends StoredTurn {
  name: string;
}

async function namedTurns(folder: string): Promise<NamedTurn[]> {
  const { title } = describeCapture(folder);
  return (await storedTurns(folder)).map((turn, index) => ({
    ...turn,
    name: `turn ${index + 1} of ${title}`,
  }));
}

function keptList(kept: NamedTurn[]): string {
  const names = kept.slice(0, NAMED_TURNS).map(({ name }) => plainText(name));
  if (kept.length > NAMED_TURNS) names.push(`and ${kept.length - NAMED_TURNS} more`);
  return `\n\nAmong them ${kept.length === 1 ? 'is' : 'are'} ${plural(kept.length, 'kept turn')}:\n${names.join('\n')}`;
}

/** Gives the turns that the user agreed to lose. */
async function confirm(question: string, turns: NamedTurn[]): Promise<NamedTurn[]> {
  const kept = turns.filter((turn) => turn.kept);
  const size = sizeText(turns.reduce((sum, { bytes }) => sum + bytes, 0));
  let detail = `This removes ${plural(turns.length, 'turn')} (${size}) from the disk, and cannot be undone.`;
  if (kept.length > 0) detail += turns.length === 1 ? ' It is a kept turn.' : keptList(kept);
  const spare = 'Delete All but Kept';
  const buttons = kept.length > 0 && kept.length < turns.length ? [spare, 'Delete Kept Too'] : ['Delete'];
  const answer = await vscode.window.showWarningMessage(
    plainText(question),
    { modal: true, detail },
    ...buttons,
  );
  if (answer === undefined) return [];
  return answer === spare ? turns.filter((turn) => !turn.kept) : turns;
}

export class Deletion {
  constructor(private readonly connection: Connection) {}

  async turn({ path, index, row }: ListedTurn): Promise<void> {
    const turns = (await namedTurns(path)).filter(({ file }) => isSameTurn(file, row.file));
    const title = row.summary === null ? '' : `, “${plainText(row.summary.title, 80)}”`;
    await this.delete(`Delete turn ${index + 1}${title}?`, turns);
  }

  async captures(question: string, folders: readonly string[]): Promise<void> {
    const turns: NamedTurn[][] = [];
    for (const folder of folders) turns.push(await namedTurns(folder));
    await this.delete(question, turns.flat());
  }

  /** A capture that has only unused text left has no row, so the folders come from the disk. */
  async allUnusedText(root: string): Promise<void> {
    const folders = (await entriesOf(root)).filter((entry) => entry.isDirectory());
    await this.unusedText(folders.map(({ name }) => join(root, name)));
  }

  offerUnusedText(folders: readonly string[]): Promise<void> {
    return offerRemoval(folders, () => this.unusedText(folders));
  }

  private async unusedText(folders: readonly string[]): Promise<void> {
    await this.removeEmptied(await confirmAndRemoveUnused(folders));
  }

  private async delete(question: string, turns: NamedTurn[]): Promise<void> {
    const done: NamedTurn[] = [];
    for (const turn of turns) if (!(await isBeingRecorded(turn))) done.push(turn);
    if (done.length === 0) {
      const reason =
        turns.length > 0 ? 'it is still being recorded' : 'no turn here was recorded by Tokenscope';
      notify('info', `Nothing can be deleted: ${reason}.`);
      return;
    }
    const chosen = await confirm(question, done);
    const removed = await removeTurns(chosen);
    await closeTurnTabs(removed);
    const folders = [...new Set(removed.map((file) => dirname(file)))];
    for (const folder of folders)
      await removeRemains(folder).catch((error: unknown) => notify('warning', errorMessage(error)));
    await this.removeEmptied(folders);
    await this.offerUnusedText(folders);
    if (chosen.length > 0 && done.length < turns.length)
      notify('info', `Left ${plural(turns.length - done.length, 'turn')} still being recorded.`);
  }

  private async removeEmptied(folders: readonly string[]): Promise<void> {
    const live = this.connection.proxy?.out;
    if (folders[0] === undefined) return;
    const remaining = (await listCaptures(dirname(folders[0]))).map(({ path }) => path).concat(live ?? []);
    const emptied = folders.filter((folder) => !remaining.some((other) => isSamePath(other, folder)));
    await closeCaptureTabs(emptied, remaining);
    for (const folder of emptied) await removeEmptyCapture(folder);
  }
}
