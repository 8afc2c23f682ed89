/**
 * A command of its own for each row that opens the timeline. The editor forgets a row's command arguments
 * while it refreshes the tree, so with one shared command a click on a growing capture could fail.
 */
import * as vscode from 'vscode';
import type { Place } from '../worker/protocol';
import type { FindingNode, TurnNode } from './nodes';

function placeOf(node: TurnNode | FindingNode): Place {
  if (node.kind === 'turn') return { turn: { file: node.row.file } };
  return { turn: { file: node.file }, token: node.finding.token ?? undefined };
}

export class RowCommands {
  private readonly known = new Map<string, { command: string; registration: vscode.Disposable }>();

  constructor(private readonly show: (path: string, place: Place) => void) {}

  for(node: TurnNode | FindingNode): vscode.Command {
    const { path } = node;
    const place = placeOf(node);
    const key = JSON.stringify([path, place]);
    let entry = this.known.get(key);
    if (entry === undefined) {
      const command = `_tokenscope.showRow${this.known.size}`;
      entry = {
        command,
        registration: vscode.commands.registerCommand(command, () => this.show(path, place)),
      };
      this.known.set(key, entry);
    }
    return { command: entry.command, title: 'Show Timeline' };
  }

  dispose(): void {
    for (const { registration } of this.known.values()) registration.dispose();
  }
}
