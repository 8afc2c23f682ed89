/** The command "Open Transcript". */
import * as vscode from 'vscode';
import type { CapturePanels } from './capture-panels';
import { openFileTimeline } from './file-editor';

/** Asked first, because the dialogs of Windows and Linux cannot offer files and folders at once. */
async function choose(): Promise<vscode.Uri | undefined> {
  const kind = await vscode.window.showQuickPick(
    [
      { label: '$(file) A file', description: 'a trace, or a saved stream', folder: false },
      { label: '$(folder) A capture', description: 'a folder of traces', folder: true },
    ],
    { title: 'Open a transcript' },
  );
  if (kind === undefined) return undefined;
  const chosen = await vscode.window.showOpenDialog({
    title: kind.folder ? 'Open a capture' : 'Open a transcript',
    canSelectFiles: !kind.folder,
    canSelectFolders: kind.folder,
  });
  return chosen?.[0];
}

export async function openTranscript(panels: CapturePanels, given: unknown): Promise<void> {
  const uri = given instanceof vscode.Uri ? given : await choose();
  if (uri === undefined) return;
  const { type } = await vscode.workspace.fs.stat(uri);
  if ((type & vscode.FileType.Directory) === 0) await openFileTimeline(uri);
  else if (uri.scheme === 'file') panels.show(uri.fsPath);
  else
    throw new Error(
      'A capture must be on the machine where Tokenscope runs. Copy it there, or open one of its files.',
    );
}
