/** The timeline as a read-only editor for one file. */
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, posix } from 'node:path';
import * as vscode from 'vscode';
import type { Timelines } from './timelines';

/** Two, because one editor cannot be the default for some files and an option for the rest. */
const DEFAULT_EDITOR = 'tokenscope.timeline';
const ANY_FILE_EDITOR = 'tokenscope.anyFile';
const OPENS_BY_DEFAULT = /\.(tokens\.jsonl(\.gz)?|sse)$/;

interface TranscriptDocument extends vscode.CustomDocument {
  readonly path: string;
}

export async function openFileTimeline(uri: vscode.Uri): Promise<void> {
  const editor = OPENS_BY_DEFAULT.test(uri.path) ? DEFAULT_EDITOR : ANY_FILE_EDITOR;
  await vscode.commands.executeCommand('vscode.openWith', uri, editor);
}

/** The worker reads from disk, so a file that is elsewhere, such as in a commit, is copied there. */
async function openDocument(uri: vscode.Uri): Promise<TranscriptDocument> {
  if (uri.scheme === 'file') return { uri, path: uri.fsPath, dispose: () => undefined };
  const bytes = await vscode.workspace.fs.readFile(uri);
  const folder = await mkdtemp(join(tmpdir(), 'tokenscope-'));
  const path = join(folder, posix.basename(uri.path).replace(/[^\w.-]/g, '_'));
  await writeFile(path, bytes);
  return { uri, path, dispose: () => void rm(folder, { recursive: true, force: true }) };
}

export function registerFileEditors(timelines: Timelines): vscode.Disposable[] {
  const provider: vscode.CustomReadonlyEditorProvider<TranscriptDocument> = {
    openCustomDocument: openDocument,
    resolveCustomEditor(document, panel): void {
      timelines.fill(panel, { path: document.path, temporary: document.uri.scheme !== 'file' });
    },
  };
  return [DEFAULT_EDITOR, ANY_FILE_EDITOR].map((editor) =>
    vscode.window.registerCustomEditorProvider(editor, provider, {
      supportsMultipleEditorsPerDocument: true,
    }),
  );
}
