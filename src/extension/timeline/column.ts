import * as vscode from 'vscode';

/** The walkthrough's links pass `beside`. The editor's own `toSide:` leaves the new column empty in 1.99. */
export function columnFor(argument: unknown): vscode.ViewColumn {
  return argument === 'beside' ? vscode.ViewColumn.Beside : vscode.ViewColumn.Active;
}
