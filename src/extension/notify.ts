/** Notifications. All go through here, since any of them may quote a server, a model or a file. */
import * as vscode from 'vscode';
import { errorMessage } from '../base/failure';
import { plainText } from './plain-text';

/** What to do for each button, by its title. */
export type Actions = Record<string, () => unknown>;

/** An error that comes with buttons that help. */
export class ActionableError extends Error {
  constructor(
    message: string,
    readonly actions: Actions,
  ) {
    super(message);
  }
}

const SHOW = {
  info: vscode.window.showInformationMessage,
  warning: vscode.window.showWarningMessage,
  error: vscode.window.showErrorMessage,
};

export function notify(level: keyof typeof SHOW, message: string, actions: Actions = {}): void {
  void SHOW[level](plainText(message), ...Object.keys(actions)).then((title) => {
    if (title !== undefined) void reportErrors(() => actions[title]?.());
  });
}

export async function reportErrors(work: () => unknown): Promise<void> {
  try {
    await work();
  } catch (error) {
    notify('error', errorMessage(error), error instanceof ActionableError ? error.actions : {});
  }
}

/** Registers a command whose errors are shown. */
export function command(name: string, run: (argument: unknown) => unknown): vscode.Disposable {
  return vscode.commands.registerCommand(`tokenscope.${name}`, (argument: unknown) =>
    reportErrors(() => run(argument)),
  );
}

export function runCommand(name: string): () => unknown {
  return () => vscode.commands.executeCommand(`tokenscope.${name}`);
}

export function openSetting(name: string): () => unknown {
  return () => vscode.commands.executeCommand('workbench.action.openSettings', `tokenscope.${name}`);
}
