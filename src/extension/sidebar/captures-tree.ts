/** The side bar. A capture is read only while its row is expanded. */
import * as vscode from 'vscode';
import { errorMessage } from '../../trace/json';
import { listCaptures } from '../capture-folders';
import type { Connection } from '../connection/connection';
import { capturesRoot } from '../settings';
import type { CapturePanels } from '../timeline/capture-panels';
import type { Analyses, Lease } from '../worker/analysis';
import { treeItem } from './items';
import { captureChildren, findingNodes, turnNodes, type CaptureNode, type TreeNode } from './nodes';
import { RowCommands } from './row-commands';

export class CapturesTree implements vscode.TreeDataProvider<TreeNode>, vscode.Disposable {
  private readonly changed = new vscode.EventEmitter<TreeNode | undefined>();
  readonly onDidChangeTreeData = this.changed.event;
  private readonly expanded = new Map<string, Lease>();
  /** The editor knows a row by its object, so a capture is refreshed through the one that it was given. */
  private shown = new Map<string, CaptureNode>();
  private readonly commands: RowCommands;
  private readonly subscriptions: { dispose(): void }[];

  constructor(
    private readonly storage: string,
    private readonly connection: Connection,
    private readonly analyses: Analyses,
    panels: CapturePanels,
  ) {
    // Focus stays on the row, so that the keyboard can walk the list.
    this.commands = new RowCommands((path, place) => panels.show(path, place, true));
    const view = vscode.window.createTreeView('tokenscope.captures', { treeDataProvider: this });
    this.subscriptions = [
      view,
      this.changed,
      this.commands,
      view.onDidCollapseElement(({ element }) => {
        if (element.kind === 'capture') this.release(element.path);
      }),
      view.onDidExpandElement(({ element }) => {
        if (element.kind === 'capture') this.lease(element.path);
      }),
      view.onDidChangeVisibility(() => this.refresh()),
      connection.onDidChange(() => this.refresh()),
    ];
  }

  refresh(): void {
    this.changed.fire(undefined);
  }

  /** The live capture first, then the newest. */
  async captures(): Promise<CaptureNode[]> {
    const saved = await listCaptures(capturesRoot(this.storage));
    const live = this.connection.proxy?.out;
    const nodes = saved.map((capture): CaptureNode => ({ kind: 'capture', ...capture, live: false }));
    if (live === undefined) return nodes;
    const turnCount =
      this.expanded.get(live)?.analysis.turns?.length ??
      nodes.find(({ path }) => path === live)?.turnCount ??
      0;
    return [
      { kind: 'capture', path: live, turnCount, live: true },
      ...nodes.filter(({ path }) => path !== live),
    ];
  }

  getTreeItem(node: TreeNode): vscode.TreeItem {
    const item = treeItem(node);
    if (node.kind === 'turn' || node.kind === 'finding') item.command = this.commands.for(node);
    return item;
  }

  getChildren(node?: TreeNode): TreeNode[] | Promise<TreeNode[]> {
    switch (node?.kind) {
      case undefined:
        return this.roots();
      case 'capture':
        return this.turnsOf(node);
      case 'range':
        return turnNodes(node.path, node.first, node.rows);
      case 'turn':
        return findingNodes(node);
      default:
        return [];
    }
  }

  dispose(): void {
    for (const disposable of [...this.subscriptions, ...this.expanded.values()]) disposable.dispose();
  }

  private async roots(): Promise<TreeNode[]> {
    try {
      const captures = await this.captures();
      this.shown = new Map(captures.map((capture) => [capture.path, capture]));
      for (const path of this.expanded.keys()) if (!this.shown.has(path)) this.release(path);
      return captures;
    } catch (error) {
      return [{ kind: 'message', text: `Captures cannot be listed. ${errorMessage(error)}` }];
    }
  }

  private turnsOf({ path }: CaptureNode): TreeNode[] {
    const { turns, problem } = this.lease(path).analysis;
    if (problem !== null) return [{ kind: 'message', text: problem }];
    if (turns === null) return [{ kind: 'message', text: 'Reading…' }];
    if (turns.length === 0) return [{ kind: 'message', text: 'No requests yet' }];
    return captureChildren(path, turns);
  }

  private lease(path: string): Lease {
    const lease = this.expanded.get(path) ?? this.analyses.lease(path, { changed: () => this.update(path) });
    this.expanded.set(path, lease);
    return lease;
  }

  private update(path: string): void {
    const node = this.shown.get(path);
    if (node === undefined) return;
    node.turnCount = this.expanded.get(path)?.analysis.turns?.length ?? node.turnCount;
    this.changed.fire(node);
  }

  private release(path: string): void {
    // The live capture is analysed anyway, and its row's count must keep up.
    if (path === this.connection.proxy?.out) return;
    this.expanded.get(path)?.dispose();
    this.expanded.delete(path);
  }
}
