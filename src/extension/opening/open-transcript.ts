/** The commands "Open Transcript" and "Open in Tokenscope". */
import { posix } from 'node:path';
import * as vscode from 'vscode';
import { TRACE_SUFFIX } from '../../trace/records';
import { isTurnFile } from '../../app/captures';
import { ActionableError, runCommand } from '../notify';
import { plainText } from '../plain-text';
import type { CapturePanels } from '../timeline/capture-panels';
import { openFileTimeline } from '../timeline/file-editor';
import type { TextOpener } from './open-text';
import type { Recents } from './recents';
import { Failure } from '../../base/failure';

interface Way extends vscode.QuickPickItem {
  open(): Promise<void>;
}

export class TranscriptOpener {
  constructor(
    private readonly panels: CapturePanels,
    private readonly text: TextOpener,
    private readonly recents: Recents,
  ) {}

  /** Asks what to open unless it is given. */
  async run(given: unknown): Promise<void> {
    if (given instanceof vscode.Uri) return this.open(given);
    const way = await vscode.window.showQuickPick(this.ways(), {
      title: 'Open a transcript',
      ignoreFocusOut: true,
    });
    await way?.open();
  }

  /** Files and folders are apart, because the dialogs of Windows and Linux cannot offer both at once. */
  private ways(): Way[] {
    const ways: Way[] = [
      {
        label: '$(file) A file',
        description: 'a trace, a server log, a token dump, a saved reply or a conversation',
        open: () => this.browse('file'),
      },
      { label: '$(folder) A capture', description: 'a folder of traces', open: () => this.browse('folder') },
      { label: '$(clippy) The clipboard', open: () => this.text.clipboard() },
    ];
    const editor = vscode.window.activeTextEditor;
    if (editor === undefined) return ways;
    const label = editor.selection.isEmpty ? '$(file-text) This document' : '$(selection) The selection';
    const description = plainText(posix.basename(editor.document.uri.path));
    return [...ways, { label, description, open: () => this.text.selection() }];
  }

  private async browse(kind: 'file' | 'folder'): Promise<void> {
    const chosen = await vscode.window.showOpenDialog({
      title: kind === 'folder' ? 'Open a capture' : 'Open a transcript',
      canSelectFiles: kind === 'file',
      canSelectFolders: kind === 'folder',
    });
    if (chosen?.[0]) await this.open(chosen[0]);
  }

  private async open(uri: vscode.Uri): Promise<void> {
    const document = vscode.workspace.textDocuments.find((open) => open.uri.toString() === uri.toString());
    if (document) return this.text.document(document);
    const { type } = await vscode.workspace.fs.stat(uri);
    await ((type & vscode.FileType.Directory) === 0 ? openFileTimeline(uri) : this.openCapture(uri));
  }

  private async openCapture(uri: vscode.Uri): Promise<void> {
    if (uri.scheme !== 'file') {
      throw new Failure(
        'bad-input',
        'A capture must be on the machine where Tokenscope runs. Copy it there, or open one of its files.',
      );
    }
    // An empty folder may be one that a proxy is about to fill.
    const names = (await vscode.workspace.fs.readDirectory(uri)).map(([name]) => name);
    if (names.some((name) => !name.startsWith('.')) && !names.some(isTurnFile)) {
      throw new ActionableError(
        `${posix.basename(uri.path)} is not a capture: it has no ${TRACE_SUFFIX} files. Open one of its files, or the folder that holds the traces.`,
        { 'Open a Transcript': runCommand('openTranscript') },
      );
    }
    this.panels.show(uri.fsPath);
    this.recents.add(uri);
  }
}
