/** Asks for a transcript: one that is open or recent, a capture, or any file. */
import { existsSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import * as vscode from 'vscode';
import { describeCapture, listCaptures } from '../../app/capture-folders';
import { plainText } from '../plain-text';
import { capturesRoot } from '../settings';
import { Recents } from './recents';

/** `except` is a transcript that is not offered. */
export async function choosePath(
  context: vscode.ExtensionContext,
  title: string,
  openLabel: string,
  except?: string,
): Promise<string | undefined> {
  const open = vscode.window.tabGroups.all
    .flatMap(({ tabs }) => tabs)
    .flatMap(({ input }) =>
      input instanceof vscode.TabInputCustom && input.viewType.startsWith('tokenscope.')
        ? [input.uri.fsPath]
        : [],
    );
  const captures = await listCaptures(capturesRoot(context.globalStorageUri.fsPath));
  const recent = new Recents(context.globalState)
    .list()
    .flatMap(({ scheme, fsPath }) => (scheme === 'file' && existsSync(fsPath) ? [fsPath] : []));
  const paths = new Set(
    [...open, ...recent, ...captures.map(({ path }) => path)].filter((path) => path !== except),
  );
  const items = [...paths].map((path) => {
    const { title: label, server } = describeCapture(path);
    return {
      path,
      label: plainText(label),
      description: plainText(server ?? basename(dirname(path))),
    };
  });
  const picked = await vscode.window.showQuickPick(
    [...items, { path: undefined, label: '$(go-to-file) A file…' }],
    // A timeline takes the focus back a moment after the palette closes, which would dismiss the list.
    { title, matchOnDescription: true, ignoreFocusOut: true },
  );
  if (picked?.path !== undefined || picked === undefined) return picked?.path;
  const defaultUri = vscode.workspace.workspaceFolders?.[0]?.uri;
  return (await vscode.window.showOpenDialog({ title, openLabel, defaultUri }))?.[0]?.fsPath;
}
