/** The command "Open Agent History". The agents' folders are read only when it runs. */
import { dirname } from 'node:path';
import * as vscode from 'vscode';
import { NO_HISTORIES } from '../../app/no-histories';
import { runJob } from '../../app/threads';
import { notify, runCommand } from '../notify';
import { plainText } from '../plain-text';
import { openFileTimeline } from '../timeline/file-editor';

export async function openHistory(ownStorage: vscode.Uri): Promise<void> {
  const otherWays = { 'Open a Transcript': runCommand('openTranscript') };
  const folders = (vscode.workspace.workspaceFolders ?? []).map(({ uri }) => uri.fsPath);
  if (folders.length === 0) {
    notify('info', 'Open the folder that the agent worked in first.', otherWays);
    return;
  }

  const editorStorage = dirname(ownStorage.fsPath);
  const histories = await vscode.window.withProgress(
    { location: vscode.ProgressLocation.Window, title: "Looking for agents' histories" },
    () => runJob('listHistories', { folders, editorStorage }, { signal: new AbortController().signal }),
  );
  if (histories.length === 0) {
    notify('info', NO_HISTORIES, otherWays);
    return;
  }

  const items = histories.map(({ agent, file, modified, title }) => ({
    label: plainText(title),
    description: `${agent}, ${new Date(modified).toLocaleString(undefined, { dateStyle: 'medium', timeStyle: 'short' })}`,
    file,
  }));
  const chosen = await vscode.window.showQuickPick(items, {
    title: "Open an agent's history",
    matchOnDescription: true,
  });
  if (chosen) await openFileTimeline(vscode.Uri.file(chosen.file));
}
