import { posix } from 'node:path';
import * as vscode from 'vscode';
import { Failure } from '../../base/failure';

const MAX_MEGABYTES = 16;

/** The text of a grammar that the user picks; `undefined` if none is picked. */
export async function pickGrammar(): Promise<string | undefined> {
  const chosen = await vscode.window.showOpenDialog({
    title: 'Attach a grammar',
    openLabel: 'Attach',
    defaultUri: vscode.workspace.workspaceFolders?.[0]?.uri,
    filters: { 'GBNF grammars': ['gbnf'], 'All files': ['*'] },
  });
  const uri = chosen?.[0];
  if (uri === undefined) return undefined;
  const name = posix.basename(uri.path);
  if ((await vscode.workspace.fs.stat(uri)).size > MAX_MEGABYTES * 2 ** 20) {
    throw new Failure('over-limit', `${name} is over ${MAX_MEGABYTES} MB, which is too large for a grammar.`);
  }
  const bytes = await vscode.workspace.fs.readFile(uri);
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes);
  } catch (error) {
    throw new Failure('bad-input', `${name} is not UTF-8 text, so it is not a grammar.`, { cause: error });
  }
}
