/** A report's preview. An edit counts only once the zip holds it, so the two never differ. */
import { homedir } from 'node:os';
import { basename } from 'node:path';
import * as vscode from 'vscode';
import { decode } from '../../base/decode';
import { errorMessage, Failure } from '../../base/failure';
import type { Upstream } from '../../app/servers';
import {
  FROM_PREVIEW,
  withEdit,
  type PreviewEdit,
  type FromPreview,
  type EditResult,
  type PreviewState,
  type ReportEdits,
} from '../../view/report-preview';
import { loadPage } from '../webviews';
import { canVerify, editOutcome, passed, trialOutcome, UNCHANGED } from './outcomes';
import { FileViewer } from './file-viewer';
import type { BuiltReport } from '../../app/report';
import type { OpenReport } from './saved-previews';
import { replaceZip } from './zip-file';

export interface Trials {
  upstream: Upstream;
  mayShrink: boolean;
  onProgress: (message: string) => void;
}

export interface PreviewServices {
  id: string;
  /** Gives `null` if cancelled. */
  rebuild(report: OpenReport, signal: AbortSignal, trials?: Trials): Promise<BuiltReport | null>;
  remember(report: OpenReport): Promise<void>;
  /** `null` where none is connected. */
  findServer(): Promise<Upstream | null>;
}

const nameOf = (uri: vscode.Uri): string => (uri.scheme === 'file' ? uri.fsPath : uri.path);

export class ReportPreview {
  private readonly viewer: FileViewer;
  private building: AbortController | null = null;
  private trying: { abort: AbortController; progress: string } | null = null;
  private outcome: EditResult | null;
  private closed = false;

  constructor(
    private readonly panel: vscode.WebviewPanel,
    private open: OpenReport,
    greeting: string,
    private readonly services: PreviewServices,
  ) {
    const { webview } = panel;
    this.outcome = passed(greeting);
    this.viewer = new FileViewer(open.built.report.files);
    webview.onDidReceiveMessage((message: unknown) => this.receive(decode(FROM_PREVIEW, message)));
    this.panel.onDidDispose(() => {
      this.closed = true;
      this.building?.abort();
      this.stopTrying();
      this.viewer.dispose();
    });
    loadPage(webview, 'report-preview');
  }

  reproduceIfConnected(): Promise<void> {
    return this.tell(() =>
      this.reproduce(undefined).catch((error: unknown) => ({
        level: 'warning',
        message: `The zip is written, but running its request failed. ${errorMessage(error)}`,
      })),
    );
  }

  /** Runs requests with none of the user's text, and shrinks theirs only if those lack the fault. Each step's result is kept. */
  private async reproduce(withNoServer: EditResult | undefined): Promise<EditResult | undefined> {
    const isWanted = (): boolean => canVerify(this.open.built.report, this.open.edits);
    if (!isWanted()) return undefined;
    const upstream = await this.services.findServer();
    if (upstream === null) return withNoServer;
    if (this.closed || this.building || this.trying) return undefined;
    const trying = (this.trying = { abort: new AbortController(), progress: 'Asking the server' });
    const { signal } = trying.abort;
    const onProgress = (message: string): void => {
      trying.progress = message;
      this.post();
    };
    this.post();
    try {
      for (const mayShrink of [false, true]) {
        const built = await this.services.rebuild(this.open, signal, { upstream, mayShrink, onProgress });
        if (built === null || signal.aborted) return undefined;
        const { issueText } = this.open.built.report;
        await this.replace(this.open.edits, () => Promise.resolve(built));
        // Minutes may have passed, in which the user has copied something else.
        if ((await vscode.env.clipboard.readText()) === issueText) await this.copyText();
        if (!isWanted()) break;
      }
      return trialOutcome(this.open.built.report);
    } finally {
      if (this.trying === trying) this.trying = null;
    }
  }

  private stopTrying(): void {
    this.trying?.abort.abort();
    this.trying = null;
  }

  private async copyText(): Promise<void> {
    await vscode.env.clipboard.writeText(this.open.built.report.issueText);
  }

  private async receive(message: FromPreview | undefined): Promise<void> {
    if (message !== undefined) await this.tell(() => this.obey(message));
  }

  private async tell(work: () => Promise<EditResult | undefined>): Promise<void> {
    try {
      const outcome = await work();
      if (outcome !== undefined) this.outcome = outcome;
    } catch (error) {
      this.outcome = { level: 'error', message: errorMessage(error) };
    }
    this.post();
  }

  /** Gives what to tell the user, if anything. */
  private async obey(message: FromPreview): Promise<EditResult | undefined> {
    switch (message.type) {
      case 'edit':
        return this.building ? undefined : this.apply(message.edit);
      case 'saveAs':
        return this.saveAs();
      case 'copyPath':
        await vscode.env.clipboard.writeText(this.open.path);
        return passed('The clipboard now holds the path, in place of the issue’s text.');
      case 'copyText':
        await this.copyText();
        return passed('The issue’s text is on the clipboard.');
      case 'verify':
        return this.reproduce({
          level: 'warning',
          message: 'That needs a server. Run Tokenscope: Connect first.',
        });
      case 'view':
        await this.viewer.show(message.name);
        break;
      case 'reveal':
        await vscode.commands.executeCommand(this.revealCommand() ?? '', vscode.Uri.file(this.open.path));
        break;
      case 'cancel':
        this.building?.abort();
        this.stopTrying();
        break;
      case 'ready':
    }
    return undefined;
  }

  private async apply(edit: PreviewEdit): Promise<EditResult> {
    this.stopTrying();
    const before = this.open.built.report;
    const edits = withEdit(this.open.edits, edit, before.replacements);
    this.outcome = null;
    try {
      const isDone = await this.replace(edits, (signal) =>
        this.services.rebuild({ ...this.open, edits }, signal),
      );
      return isDone ? editOutcome(edit, before, this.open.built.report) : passed(`Cancelled. ${UNCHANGED}`);
    } finally {
      // Also where only a copy could not be written.
      if (this.open.built.report !== before) await this.copyText();
    }
  }

  /** Gives false if cancelled. */
  private async replace(
    edits: ReportEdits,
    build: (signal: AbortSignal) => Promise<BuiltReport | null>,
  ): Promise<boolean> {
    this.building = new AbortController();
    this.post();
    try {
      const built = await build(this.building.signal)
        .then(async (result) => result && replaceZip(this.open.path, result.zip).then(() => result))
        .catch((error: unknown) => {
          throw new Failure('not-possible', `${errorMessage(error).replace(/\.?$/, '.')} ${UNCHANGED}`, {
            cause: error,
          });
        });
      if (built === null) return false;
      await this.change({ built, edits });
      this.viewer.update(built.report.files);
      await this.rewriteCopies();
      return true;
    } finally {
      this.building = null;
    }
  }

  private async change(changes: Partial<OpenReport>): Promise<void> {
    this.open = { ...this.open, ...changes };
    if (!this.closed) await this.services.remember(this.open);
  }

  private get copies(): vscode.Uri[] {
    return this.open.copies.map((copy) => vscode.Uri.parse(copy));
  }

  /** A copy left as it was would still hold what the user has since redacted. */
  private async rewriteCopies(): Promise<void> {
    const stale: string[] = [];
    for (const uri of this.copies) {
      await vscode.workspace.fs
        .writeFile(uri, this.open.built.zip)
        .then(undefined, () => stale.push(nameOf(uri)));
    }
    if (stale.length === 0) return;
    throw new Failure(
      'disk',
      `The zip is updated, but ${stale.join(' and ')} cannot be written and is out of date.`,
    );
  }

  private async saveAs(): Promise<EditResult | undefined> {
    const folder = vscode.workspace.workspaceFolders?.[0]?.uri ?? vscode.Uri.file(homedir());
    const uri = await vscode.window.showSaveDialog({
      title: 'Save the report',
      defaultUri: vscode.Uri.joinPath(folder, basename(this.open.path)),
      filters: { Zip: ['zip'] },
    });
    if (uri === undefined) return undefined;
    await vscode.workspace.fs.writeFile(uri, this.open.built.zip);
    await this.change({ copies: [...new Set([...this.open.copies, uri.toString()])] });
    return passed('The copy is saved. Changes that you make here go to it too.');
  }

  /** The system's file manager cannot show a file of a remote machine. */
  private revealCommand(): string | undefined {
    if (vscode.env.remoteName === undefined) return 'revealFileInOS';
    return vscode.workspace.getWorkspaceFolder(vscode.Uri.file(this.open.path)) && 'revealInExplorer';
  }

  private post(): void {
    if (this.closed) return;
    const { report, zip } = this.open.built;
    void this.panel.webview.postMessage({
      ...report,
      files: report.files.map(({ name, text }) => ({ name, bytes: Buffer.byteLength(text) })),
      id: this.services.id,
      path: this.open.path,
      bytes: zip.length,
      copies: this.copies.map(nameOf),
      remote: vscode.env.remoteName !== undefined,
      canReveal: this.revealCommand() !== undefined,
      canVerify: canVerify(report, this.open.edits),
      trying: this.trying?.progress ?? null,
      edits: this.open.edits,
      busy: this.building !== null,
      outcome: this.outcome,
    } satisfies PreviewState);
  }
}
