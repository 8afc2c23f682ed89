/** The way back from a timeline to its file's text. */
import { promisify } from 'node:util';
import { constants, gunzip } from 'node:zlib';
import * as vscode from 'vscode';
import { errorMessage, Failure } from '../../base/failure';
import { isRecordedTurn, readWholeTrace } from '../../app/captures';

/** The editor does not share a larger document with extensions. */
const MAX_UNPACKED_MB = 50;

export function tabUri(tab: vscode.Tab | undefined): vscode.Uri | undefined {
  return tab?.input instanceof vscode.TabInputCustom ? tab.input.uri : undefined;
}

async function unpack(uri: vscode.Uri): Promise<string> {
  const options = { maxOutputLength: MAX_UNPACKED_MB * 2 ** 20, finishFlush: constants.Z_SYNC_FLUSH };
  try {
    // A compacted turn's text is partly in other files.
    if (uri.scheme === 'file' && isRecordedTurn(uri.fsPath))
      return readWholeTrace(uri.fsPath, options.maxOutputLength).toString();
    return (await promisify(gunzip)(await vscode.workspace.fs.readFile(uri), options)).toString();
  } catch (error) {
    const why = error instanceof RangeError ? `it holds over ${MAX_UNPACKED_MB} MB` : errorMessage(error);
    throw new Failure(
      'bad-input',
      `The file cannot be unpacked for the text editor: ${why.replace(/\.$/, '')}.`,
      {
        cause: error,
      },
    );
  }
}

/** A compressed file is unpacked into an untitled document. */
export async function showText(given: unknown): Promise<void> {
  const uri = given instanceof vscode.Uri ? given : tabUri(vscode.window.tabGroups.activeTabGroup.activeTab);
  if (uri === undefined) return;
  if (uri.path.endsWith('.gz')) {
    const document = await vscode.workspace.openTextDocument({ content: await unpack(uri) });
    await vscode.window.showTextDocument(document);
  } else await vscode.commands.executeCommand('vscode.openWith', uri, 'default');
}
