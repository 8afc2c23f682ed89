/** A view of the side bar that lists transcripts. Their turns are listed in the timeline, which a click opens. */
import * as vscode from 'vscode';
import { reportErrors } from '../notify';
import { type SideBarRow, treeItem } from './items';

export abstract class TranscriptList implements vscode.TreeDataProvider<SideBarRow>, vscode.Disposable {
  private readonly changed = new vscode.EventEmitter<undefined>();
  readonly onDidChangeTreeData = this.changed.event;
  protected readonly view: vscode.TreeView<SideBarRow>;
  protected readonly subscriptions: { dispose(): void }[];
  /** The command that opens each path. */
  private readonly commands = new Map<string, string>();

  constructor(private readonly id: string) {
    this.view = vscode.window.createTreeView(id, { treeDataProvider: this });
    this.subscriptions = [this.view, this.changed, this.view.onDidChangeVisibility(() => this.refresh())];
  }

  protected abstract rows(): Promise<SideBarRow[]>;

  /** Should leave the focus on the row, so that the keyboard can walk the list. */
  protected abstract show(path: string): unknown;

  refresh(): void {
    this.changed.fire(undefined);
  }

  getTreeItem(row: SideBarRow): vscode.TreeItem {
    const item = treeItem(row);
    if (row.kind !== 'message') item.command = { command: this.commandFor(row.path), title: 'Show Timeline' };
    return item;
  }

  getChildren(): Promise<SideBarRow[]> {
    return this.rows();
  }

  dispose(): void {
    for (const disposable of this.subscriptions) disposable.dispose();
  }

  /** The editor forgets a row's command arguments while it refreshes, so with one shared command a click could fail. */
  private commandFor(path: string): string {
    const known = this.commands.get(path);
    if (known !== undefined) return known;
    const command = `_${this.id}.showRow${this.commands.size}`;
    this.commands.set(path, command);
    this.subscriptions.push(
      vscode.commands.registerCommand(command, () => reportErrors(() => this.show(path))),
    );
    return command;
  }
}
