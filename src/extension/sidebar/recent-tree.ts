/** The side bar's view of the transcripts that were opened last. It is hidden while there are none. */
import { stat } from 'node:fs/promises';
import { posix } from 'node:path';
import * as vscode from 'vscode';
import type { Pastes } from '../opening/pastes';
import type { Recents } from '../opening/recents';
import type { CapturePanels } from '../timeline/capture-panels';
import { openFileTimeline } from '../timeline/file-editor';
import type { Timelines } from '../timeline/timelines';
import type { Place } from '../worker/protocol';
import type { RecentNode } from './nodes';
import { registerShowPlace } from './show-place';
import { TurnTree } from './turn-tree';

interface RecentSetup {
  recents: Recents;
  pastes: Pastes;
  timelines: Timelines;
  panels: CapturePanels;
  onShown(shown: boolean): void;
}

export class RecentTree extends TurnTree {
  constructor(private readonly setup: RecentSetup) {
    super('tokenscope.recent', setup.timelines.services.analyses);
    this.subscriptions.push(
      setup.recents.onDidChange(() => void this.relist()),
      registerShowPlace(setup.panels, setup.timelines),
    );
    void this.relist();
  }

  /** Needed to expand a row, which is only done at the top. */
  getParent(): undefined {
    return undefined;
  }

  protected async roots(): Promise<RecentNode[]> {
    const nodes = await Promise.all(this.setup.recents.list().map((uri) => this.describe(uri)));
    return nodes.filter((node) => node !== null);
  }

  protected async show(path: string, place?: Place): Promise<void> {
    const node = this.shown.get(path);
    if (node?.kind !== 'recent') return;
    if (place === undefined && node.form !== 'elsewhere') await this.view.reveal(node, { expand: true });
    if (node.form === 'capture') {
      this.setup.panels.show(path, place, true);
      return;
    }
    await openFileTimeline(vscode.Uri.parse(node.uri), { preserveFocus: true });
    if (place) this.setup.timelines.reveal(path, place);
  }

  private async relist(): Promise<void> {
    const shown = (await this.roots()).length > 0;
    await vscode.commands.executeCommand('setContext', 'tokenscope.hasRecent', shown);
    this.setup.onShown(shown);
    this.refresh();
  }

  /** A file that is missing is left out but not forgotten: it may be on another machine, or an absent disk. */
  private async describe(uri: vscode.Uri): Promise<RecentNode | null> {
    const node = { kind: 'recent', uri: uri.toString(), name: posix.basename(uri.path) } as const;
    if (uri.scheme !== 'file') return { ...node, path: node.uri, form: 'elsewhere', where: uri.scheme };
    const path = uri.fsPath;
    const found = await stat(path).catch(() => null);
    if (found === null) return null;
    if (this.setup.pastes.has(path))
      return { ...node, name: node.name.replace(/\.txt$/, ''), path, form: 'paste', where: '' };
    const where = posix.basename(posix.dirname(uri.path));
    return { ...node, path, form: found.isDirectory() ? 'capture' : 'file', where };
  }
}
