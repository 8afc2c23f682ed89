/** A report's preview. An edit counts only once the zip holds it, so the two never differ. */
import { randomBytes } from 'node:crypto';
import { homedir } from 'node:os';
import { basename } from 'node:path';
import * as vscode from 'vscode';
import { errorMessage, Failure } from '../../base/failure';
import { webviewHtml } from '../../view/html';
import {
  NO_EDITS,
  readFromPreview,
  withEdit,
  type Edit,
  type FromPreview,
  type PreviewState,
  type ReportEdits,
} from '../../view/report-preview';
import { FileViewer } from './file-viewer';
import type { BuiltReport } from '../../app/report';
import { replaceZip } from './zip-file';

/** Gives `null` if cancelled. */
export type Rebuild = (edits: ReportEdits, signal: AbortSignal) => Promise<BuiltReport | null>;

const UNCHANGED = 'The zip and the clipboard are as before.';
const nameOf = (uri: vscode.Uri): string => (uri.scheme === 'file' ? uri.fsPath : uri.path);

export class ReportPreview {
  private readonly panel: vscode.WebviewPanel;
  private readonly viewer: FileViewer;
  private readonly copies = new Map<string, vscode.Uri>();
  private edits = NO_EDITS;
  private building: AbortController | null = null;
  private outcome: PreviewState['outcome'] = null;
  private closed = false;

  constructor(
    assets: vscode.Uri,
    private readonly path: string,
    private built: BuiltReport,
    private readonly rebuild: Rebuild,
  ) {
    this.viewer = new FileViewer(built.report.files);
    this.panel = vscode.window.createWebviewPanel(
      'tokenscope.report',
      'Bug report',
      vscode.ViewColumn.Active,
      {
        enableScripts: true,
        enableFindWidget: true,
        retainContextWhenHidden: true,
        localResourceRoots: [assets],
      },
    );
    const { webview } = this.panel;
    const asset = (name: string): string =>
      webview.asWebviewUri(vscode.Uri.joinPath(assets, name)).toString();
    webview.onDidReceiveMessage((message: unknown) => this.receive(readFromPreview(message)));
    this.panel.onDidDispose(() => {
      this.closed = true;
      this.building?.abort();
      this.viewer.dispose();
    });
    webview.html = webviewHtml({
      scriptUri: asset('report-preview.js'),
      styleUri: asset('report-preview.css'),
      nonce: randomBytes(16).toString('hex'),
      cspSource: webview.cspSource,
    });
  }

  private async receive(message: FromPreview | undefined): Promise<void> {
    if (message === undefined) return;
    try {
      const said = await this.obey(message);
      if (said !== undefined) this.outcome = { failed: false, message: said };
    } catch (error) {
      this.outcome = { failed: true, message: errorMessage(error) };
    }
    this.post();
  }

  /** Gives what to tell the user, if anything. */
  private async obey(message: FromPreview): Promise<string | undefined> {
    switch (message.type) {
      case 'edit':
        return this.building ? undefined : this.apply(message.edit);
      case 'saveAs':
        return this.saveAs();
      case 'copyPath':
        await vscode.env.clipboard.writeText(this.path);
        return 'The clipboard now holds the path, in place of the issue’s text.';
      case 'copyText':
        await vscode.env.clipboard.writeText(this.built.report.issueText);
        return 'The issue’s text is on the clipboard.';
      case 'view':
        await this.viewer.show(message.name);
        break;
      case 'reveal':
        await vscode.commands.executeCommand(this.revealCommand() ?? '', vscode.Uri.file(this.path));
        break;
      case 'cancel':
        this.building?.abort();
        break;
      case 'ready':
    }
    return undefined;
  }

  private async apply(edit: Edit): Promise<string> {
    const edits = withEdit(this.edits, edit, this.built.report.replacements);
    this.building = new AbortController();
    this.outcome = null;
    this.post();
    try {
      const built = await this.rebuild(edits, this.building.signal)
        .then(async (result) => result && replaceZip(this.path, result.zip).then(() => result))
        .catch((error: unknown) => {
          throw new Failure('not-possible', `${errorMessage(error).replace(/\.?$/, '.')} ${UNCHANGED}`, {
            cause: error,
          });
        });
      if (built === null) return `Cancelled. ${UNCHANGED}`;
      [this.built, this.edits] = [built, edits];
      this.viewer.update(built.report.files);
      await vscode.env.clipboard.writeText(built.report.issueText);
      await this.rewriteCopies();
      return 'The zip and the clipboard are updated.';
    } finally {
      this.building = null;
    }
  }

  /** A copy left as it was would still hold what the user has since redacted. */
  private async rewriteCopies(): Promise<void> {
    const stale: string[] = [];
    for (const uri of this.copies.values()) {
      await vscode.workspace.fs.writeFile(uri, this.built.zip).then(undefined, () => stale.push(nameOf(uri)));
    }
    if (stale.length === 0) return;
    throw new Failure(
      'disk',
      `The zip is updated, but ${stale.join(' and ')} cannot be written and is out of date.`,
    );
  }

  private async saveAs(): Promise<string | undefined> {
    const folder = vscode.workspace.workspaceFolders?.[0]?.uri ?? vscode.Uri.file(homedir());
    const uri = await vscode.window.showSaveDialog({
      title: 'Save the report',
      defaultUri: vscode.Uri.joinPath(folder, basename(this.path)),
      filters: { Zip: ['zip'] },
    });
    if (uri === undefined) return undefined;
    await vscode.workspace.fs.writeFile(uri, this.built.zip);
    this.copies.set(uri.toString(), uri);
    return 'The copy is saved. Changes that you make here go to it too.';
  }

  /** The system's file manager cannot show a file of a remote machine. */
  private revealCommand(): string | undefined {
    if (vscode.env.remoteName === undefined) return 'revealFileInOS';
    return vscode.workspace.getWorkspaceFolder(vscode.Uri.file(this.path)) && 'revealInExplorer';
  }

  private post(): void {
    if (this.closed) return;
    const { report, zip } = this.built;
    void this.panel.webview.postMessage({
      ...report,
      files: report.files.map(({ name, text }) => ({ name, bytes: Buffer.byteLength(text) })),
      path: this.path,
      bytes: zip.length,
      copies: [...this.copies.values()].map(nameOf),
      remote: vscode.env.remoteName !== undefined,
      canReveal: this.revealCommand() !== undefined,
      edits: this.edits,
      busy: this.building !== null,
      outcome: this.outcome,
    } satisfies PreviewState);
  }
}
