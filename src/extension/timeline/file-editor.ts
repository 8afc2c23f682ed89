/** The timeline as a read-only editor for one file. */
import { posix } from 'node:path';
import * as vscode from 'vscode';
import { Mirror } from '../opening/mirror';
import type { Pastes } from '../opening/pastes';
import type { Subject, TimelinePanel } from './timeline-panel';
import type { Timelines } from './timelines';

/** Two, because one editor cannot be the default for some files and an option for the rest. */
const DEFAULT_EDITOR = 'tokenscope.timeline';
const ANY_FILE_EDITOR = 'tokenscope.anyFile';
const OPENS_BY_DEFAULT = /\.(tokens\.jsonl(\.gz)?|sse)$/;

interface TranscriptDocument extends vscode.CustomDocument {
  readonly subject: Subject & { uri: vscode.Uri };
}

export async function openFileTimeline(
  uri: vscode.Uri,
  options?: vscode.TextDocumentShowOptions,
): Promise<void> {
  const editor = OPENS_BY_DEFAULT.test(uri.path) ? DEFAULT_EDITOR : ANY_FILE_EDITOR;
  await vscode.commands.executeCommand('vscode.openWith', uri, editor, options);
}

async function openDocument(uri: vscode.Uri, pastes: Pastes): Promise<TranscriptDocument> {
  if (uri.scheme === 'file') {
    const subject = { uri, path: uri.fsPath, temporary: pastes.has(uri.fsPath) };
    return { uri, subject, dispose: () => undefined };
  }
  const { fs } = vscode.workspace;
  const mirror = await Mirror.open({
    name: posix.basename(uri.path),
    read: async () => fs.readFile(uri),
    async version() {
      const { mtime, size } = await fs.stat(uri);
      return `${mtime} ${size}`;
    },
  });
  return { uri, subject: { uri, path: mirror.path, temporary: true }, dispose: () => mirror.dispose() };
}

/** "Reopen With" on text that is in no file. */
async function openUntitled(uri: vscode.Uri, pastes: Pastes, data?: Uint8Array): Promise<TranscriptDocument> {
  const open = vscode.workspace.textDocuments.find((document) => document.uri.toString() === uri.toString());
  const text = open?.getText() ?? new TextDecoder().decode(data);
  const path = await pastes.save(text, posix.basename(uri.path));
  return { ...(await openDocument(vscode.Uri.file(path), pastes)), uri };
}

export function registerFileEditors(
  timelines: Timelines,
  pastes: Pastes,
  onOpen: (uri: vscode.Uri, timeline: TimelinePanel) => void,
): vscode.Disposable[] {
  const provider: vscode.CustomReadonlyEditorProvider<TranscriptDocument> = {
    openCustomDocument: (uri, { untitledDocumentData }) =>
      uri.scheme === 'untitled' ? openUntitled(uri, pastes, untitledDocumentData) : openDocument(uri, pastes),
    resolveCustomEditor({ subject }, panel): void {
      onOpen(subject.uri, timelines.fill(panel, subject));
    },
  };
  return [DEFAULT_EDITOR, ANY_FILE_EDITOR].map((editor) =>
    vscode.window.registerCustomEditorProvider(editor, provider, {
      supportsMultipleEditorsPerDocument: true,
    }),
  );
}
