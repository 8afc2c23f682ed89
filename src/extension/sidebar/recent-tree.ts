/** The side bar's view of the transcripts that were opened last. It is hidden while there are none. */
import { stat } from 'node:fs/promises';
import { posix } from 'node:path';
import * as vscode from 'vscode';
import type { Pastes } from '../opening/pastes';
import type { Recents } from '../opening/recents';
import type { CapturePanels } from '../timeline/capture-panels';
import { openFileTimeline } from '../timeline/file-editor';
import type { RecentRow } from './items';
import { TranscriptList } from './transcript-list';

interface RecentSetup {
  recents: Recents;
  pastes: Pastes;
  panels: CapturePanels;
  onShown(shown: boolean): void;
}

export class RecentTree extends TranscriptList {
  constructor(private readonly setup: RecentSetup) {
    super('tokenscope.recent');
    this.subscriptions.push(setup.recents.onDidChange(() => void this.relist()));
    void this.relist();
  }

  protected async rows(): Promise<RecentRow[]> {
    const rows = await Promise.all(this.setup.recents.list().map((uri) => this.describe(uri)));
    return rows.filter((row) => row !== null);
  }

  protected async show(path: string): Promise<void> {
    const row = (await this.rows()).find((each) => each.path === path);
    if (row?.form === 'capture') this.setup.panels.show(path, undefined, true);
    else if (row) await openFileTimeline(vscode.Uri.parse(row.uri), { preserveFocus: true });
  }

  private async relist(): Promise<void> {
    const shown = (await this.rows()).length > 0;
    await vscode.commands.executeCommand('setContext', 'tokenscope.hasRecent', shown);
    this.setup.onShown(shown);
    this.refresh();
  }

  /** A file that is missing is left out but not forgotten: it may be on another machine, or an absent disk. */
  private async describe(uri: vscode.Uri): Promise<RecentRow | null> {
    const row = { kind: 'recent', uri: uri.toString(), name: posix.basename(uri.path) } as const;
    if (uri.scheme !== 'file') return { ...row, path: row.uri, form: 'elsewhere', where: uri.scheme };
    const path = uri.fsPath;
    const found = await stat(path).catch(() => null);
    if (found === null) return null;
    if (this.setup.pastes.has(path))
      return { ...row, name: row.name.replace(/\.txt$/, ''), path, form: 'paste', where: '' };
    const question = this.setup.recents.questionOf(uri);
    if (question !== undefined) return { ...row, path, form: 'history', name: question, where: row.name };
    const where = posix.basename(posix.dirname(uri.path));
    return { ...row, path, form: found.isDirectory() ? 'capture' : 'file', where };
  }
}
