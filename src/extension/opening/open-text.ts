/** Opens text that is in no file: the clipboard, a selection or an untitled document. */
import { posix } from 'node:path';
import * as vscode from 'vscode';
import { ActionableError, notify, runCommand } from '../notify';
import { openFileTimeline } from '../timeline/file-editor';
import type { Analyses, Lease } from '../worker/analysis';
import type { Pastes } from './pastes';

export class TextOpener {
  constructor(
    private readonly pastes: Pastes,
    private readonly analyses: Analyses,
  ) {}

  async clipboard(): Promise<void> {
    await this.open(await vscode.env.clipboard.readText(), 'Clipboard', 'the clipboard');
  }

  /** With nothing selected, the whole document. */
  async selection(): Promise<void> {
    const editor = vscode.window.activeTextEditor;
    if (editor === undefined) {
      notify('info', 'Select the transcript in a text editor first, or copy it.', {
        'Open Clipboard': runCommand('openClipboard'),
      });
      return;
    }
    const { document } = editor;
    const ranges = editor.selections
      .filter(({ isEmpty }) => !isEmpty)
      .sort((a, b) => a.start.compareTo(b.start));
    const [first] = ranges;
    if (first === undefined) return this.document(document);
    const origin = `${posix.basename(document.uri.path)} from line ${first.start.line + 1}`;
    await this.open(ranges.map((range) => document.getText(range)).join('\n'), origin, 'the selection');
  }

  /** A saved file is opened itself, so that it is followed. */
  async document(document: vscode.TextDocument): Promise<void> {
    const { uri, isDirty } = document;
    const isFile = vscode.workspace.fs.isWritableFileSystem(uri.scheme) !== undefined;
    if (isFile && !isDirty) return openFileTimeline(uri);
    const name = posix.basename(uri.path);
    await this.open(document.getText(), name, name);
  }

  /** Text that is no transcript may be anything, a password too, so it is not kept. */
  private async open(text: string, origin: string, subject: string): Promise<void> {
    const path = await this.pastes.save(text, origin);
    const lease = await vscode.window.withProgress(
      { location: vscode.ProgressLocation.Window, title: 'Reading the transcript' },
      () => this.read(path),
    );
    try {
      const { problem, unreadable } = lease.analysis;
      if (problem !== null && unreadable) {
        await this.pastes.discard(path);
        throw new ActionableError(problem.split(path).join(subject), {
          'Try the Demo': runCommand('openDemo'),
        });
      }
      await openFileTimeline(vscode.Uri.file(path));
    } finally {
      lease.dispose();
    }
  }

  private read(path: string): Promise<Lease> {
    return new Promise((resolve) => {
      const changed = (): void => {
        if (lease.analysis.turns !== null || lease.analysis.problem !== null) resolve(lease);
      };
      const lease = this.analyses.lease(path, { changed });
      changed();
    });
  }
}
