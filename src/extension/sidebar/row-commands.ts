/**
 * A command of its own for each row that opens the timeline. The editor forgets a row's command arguments
 * while it refreshes the tree, so with one shared command a click on a growing capture could fail.
 */
import * as vscode from 'vscode';
import { reportErrors } from '../notify';
import type { Place } from '../worker/protocol';
import type { FindingNode, RecentNode, TurnNode } from './nodes';

type Clickable = TurnNode | FindingNode | RecentNode;

function placeOf(node: Clickable): Place | undefined {
  if (node.kind === 'recent') return undefined;
  return {
    turn: node.row.id,
    token: node.kind === 'finding' ? (node.finding.token ?? undefined) : undefined,
  };
}

export class RowCommands {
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
