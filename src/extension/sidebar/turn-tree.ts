/** A view of transcripts, their turns and their findings. A transcript is read only while its row is expanded. */
import * as vscode from 'vscode';
import type { Analyses, Lease } from '../worker/analysis';
import type { Place } from '../worker/protocol';
import { treeItem } from './items';
import { captureChildren, findingNodes, isRoot, turnNodes, type RootNode, type TreeNode } from './nodes';
import { RowCommands } from './row-commands';

export abstract class TurnTree implements vscode.TreeDataProvider<TreeNode>, vscode.Disposable {
  private readonly changed = new vscode.EventEmitter<TreeNode | undefined>();
  readonly onDidChangeTreeData = this.changed.event;
  protected readonly view: vscode.TreeView<TreeNode>;
  protected readonly expanded = new Map<string, Lease>();
  protected readonly subscriptions: { dispose(): void }[];
  /** The editor knows a row by its object, so a transcript is refreshed through the one that it was given. */
  protected shown = new Map<string, RootNode>();
  private readonly commands: RowCommands;

  constructor(
    id: string,
    private readonly analyses: Analyses,
  ) {
    this.commands = new RowCommands(id, (path, place) => this.show(path, place));
    this.view = vscode.window.createTreeView(id, { treeDataProvider: this });
    this.subscriptions = [
      this.view,
      this.changed,
      this.commands,
      this.view.onDidCollapseElement(({ element }) => {
        if (isRoot(element)) this.release(element.path);
      }),
      this.view.onDidExpandElement(({ element }) => {
        if (isRoot(element)) this.lease(element.path);
      }),
      this.view.onDidChangeVisibility(() => this.refresh()),
    ];
  }

  protected abstract roots(): Promise<TreeNode[]>;

  /** Should leave the focus on the row, so that the keyboard can walk the list. */
  protected abstract show(path: string, place?: Place): unknown;

  refresh(): void {
    this.changed.fire(undefined);
  }

  getTreeItem(node: TreeNode): vscode.TreeItem {
    const item = treeItem(node);
    if (node.kind === 'turn' || node.kind === 'finding' || node.kind === 'recent')
      item.command = this.commands.for(node);
    return item;
  }

  getChildren(node?: TreeNode): TreeNode[] | Promise<TreeNode[]> {
    switch (node?.kind) {
      case undefined:
        return this.listRoots();
      case 'capture':
      case 'recent':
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

  protected release(path: string): void {
    this.expanded.get(path)?.dispose();
    this.expanded.delete(path);
  }

  private async listRoots(): Promise<TreeNode[]> {
    const roots = await this.roots();
    this.shown = new Map(roots.filter(isRoot).map((root) => [root.path, root]));
    for (const path of this.expanded.keys()) if (!this.shown.has(path)) this.release(path);
    return roots;
  }

  private turnsOf({ path }: RootNode): TreeNode[] {
    const { turns, problem } = this.lease(path).analysis;
    if (problem !== null) return [{ kind: 'message', text: problem }];
    if (turns === null) return [{ kind: 'message', text: 'Reading…' }];
    if (turns.length === 0) return [{ kind: 'message', text: 'No turns recorded' }];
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
    if (node.kind === 'capture')
      node.turnCount = this.expanded.get(path)?.analysis.turns?.length ?? node.turnCount;
    this.changed.fire(node);
  }
}
