/** A view of transcripts, their turns and their findings. A transcript is read only while its row is expanded. */
import * as vscode from 'vscode';
import type { Analyses, Lease } from '../worker/analysis';
import type { Place } from '../worker/protocol';
import { treeItem } from './items';
import {
  captureChildren,
  findingNodes,
  isRoot,
  turnNodes,
  type RootNode,
  type TreeNode,
  type FindingNode,
  type RecentNode,
  type TurnNode,
} from './nodes';
import { reportErrors } from '../notify';

type Clickable = TurnNode | FindingNode | RecentNode;

function placeOf(node: Clickable): Place | undefined {
  if (node.kind === 'recent') return undefined;
  if (node.kind === 'turn') return { turn: node.row.id };
  const { token, range } = node.finding;
  return { turn: node.row.id, token: token ?? undefined, offset: range?.start };
}

/**
 * A command of its own for each row that opens the timeline. The editor forgets a row's command arguments
 * while it refreshes the tree, so with one shared command a click on a growing capture could fail.
 */
class RowCommands {
  private readonly known = new Map<string, { command: string; registration: vscode.Disposable }>();

  constructor(
    private readonly view: string,
    private readonly show: (path: string, place?: Place) => unknown,
  ) {}

  for(node: Clickable): vscode.Command {
    const { path } = node;
    const place = placeOf(node);
    const key = JSON.stringify([path, place]);
    let entry = this.known.get(key);
    if (entry === undefined) {
      const command = `_${this.view}.showRow${this.known.size}`;
      entry = {
        command,
        registration: vscode.commands.registerCommand(command, () =>
          reportErrors(() => this.show(path, place)),
        ),
      };
      this.known.set(key, entry);
    }
    return { command: entry.command, title: 'Show Timeline' };
  }

  dispose(): void {
    for (const { registration } of this.known.values()) registration.dispose();
  }
}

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
