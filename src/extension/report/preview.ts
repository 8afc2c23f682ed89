/** A report's preview. An edit counts only once the zip holds it, so the two never differ. */
import { randomBytes } from 'node:crypto';
import { homedir } from 'node:os';
import { basename } from 'node:path';
import * as vscode from 'vscode';
import { errorMessage, Failure } from '../../base/failure';
import { plural } from '../../base/quote';
import { outcomeOfAddition } from '../../report/redaction/additions';
import { webviewHtml } from '../../view/html';
import {
  readFromPreview,
  withEdit,
  type Edit,
  type FromPreview,
  type Outcome,
  type PreviewState,
  type ReportEdits,
} from '../../view/report-preview';
import { FileViewer } from './file-viewer';
import type { BuiltReport } from '../../app/report';
import type { OpenReport } from './saved-previews';
import { replaceZip } from './zip-file';

export interface PreviewServices {
  id: string;
  assets: vscode.Uri;
  /** Gives `null` if cancelled. */
  rebuild(report: OpenReport, signal: AbortSignal): Promise<BuiltReport | null>;
  remember(report: OpenReport): Promise<void>;
  /** Finds the server, and calls the preview's `verify`. */
  runTrials(): Promise<void>;
}

const UPDATED = 'The zip and the clipboard are updated.';
const UNCHANGED = 'The zip and the clipboard are as before.';
const nameOf = (uri: vscode.Uri): string => (uri.scheme === 'file' ? uri.fsPath : uri.path);

const passed = (message: string): Outcome => ({ level: 'pass', message });

function canVerify({ files, reproduction }: BuiltReport['report']): boolean {
  return reproduction === null && files.some(({ name }) => name === 'request.json');
}

function outcomeOf(edit: Edit, report: BuiltReport['report'], hadRate: boolean): Outcome {
  const added = 'text' in edit ? outcomeOfAddition(edit, report) : undefined;
  const lostRate = hadRate && report.reproduction === null;
  const sentences = [added?.message, lostRate && 'The request has changed, so its rate is gone.', UPDATED];
  return {
    level: lostRate ? 'warning' : (added?.level ?? 'pass'),
    message: sentences.filter(Boolean).join(' '),
  };
}

function trialOutcome({ reproduction }: BuiltReport['report']): Outcome {
  if (reproduction === null)
    return {
      level: 'warning',
      message: 'The report has no fault that one request can show, so nothing was run.',
    };
  const { faults, trials } = reproduction;
  const message = `The redacted request had the fault in ${faults} of ${plural(trials, 'trial')}. ${UPDATED}`;
  return { level: faults > 0 ? 'pass' : 'warning', message };
}

export class ReportPreview {
  private readonly viewer: FileViewer;
  private building: AbortController | null = null;
  private outcome: Outcome | null;
  private closed = false;

  constructor(
    private readonly panel: vscode.WebviewPanel,
    private open: OpenReport,
    greeting: string,
    private readonly services: PreviewServices,
  ) {
    const { assets } = services;
    const { webview } = panel;
    this.outcome = passed(greeting);
    this.viewer = new FileViewer(open.built.report.files);
    webview.options = { enableScripts: true, localResourceRoots: [assets] };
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

  /** Puts in the report's place one that `build` has shrunk and verified, with the same edits. */
  async verify(
    build: (report: OpenReport, signal: AbortSignal) => Promise<BuiltReport | null>,
  ): Promise<void> {
    if (this.closed) throw new Failure('not-possible', 'The report’s preview is closed. Export it again.');
    if (this.building)
      throw new Failure('not-possible', 'The report is being changed. Export it again once that is done.');
    await this.tell(() => this.replace(this.open.edits, (signal) => build(this.open, signal), trialOutcome));
  }

  private async receive(message: FromPreview | undefined): Promise<void> {
    if (message !== undefined) await this.tell(() => this.obey(message));
  }

  private async tell(work: () => Promise<Outcome | undefined>): Promise<void> {
    try {
      const outcome = await work();
      if (outcome !== undefined) this.outcome = outcome;
    } catch (error) {
      this.outcome = { level: 'error', message: errorMessage(error) };
    }
    this.post();
  }

  /** Gives what to tell the user, if anything. */
  private async obey(message: FromPreview): Promise<Outcome | undefined> {
    switch (message.type) {
      case 'edit':
        return this.building ? undefined : this.apply(message.edit);
      case 'saveAs':
        return this.saveAs();
      case 'copyPath':
        await vscode.env.clipboard.writeText(this.open.path);
        return passed('The clipboard now holds the path, in place of the issue’s text.');
      case 'copyText':
        await vscode.env.clipboard.writeText(this.open.built.report.issueText);
        return passed('The issue’s text is on the clipboard.');
      case 'verify':
        if (!this.building) await this.services.runTrials();
        break;
      case 'view':
        await this.viewer.show(message.name);
        break;
      case 'reveal':
        await vscode.commands.executeCommand(this.revealCommand() ?? '', vscode.Uri.file(this.open.path));
        break;
      case 'cancel':
        this.building?.abort();
        break;
      case 'ready':
    }
    return undefined;
  }

  private apply(edit: Edit): Promise<Outcome> {
    const edits = withEdit(this.open.edits, edit, this.open.built.report.replacements);
    const hadRate = this.open.built.report.reproduction !== null;
    return this.replace(
      edits,
      (signal) => this.services.rebuild({ ...this.open, edits }, signal),
      (report) => outcomeOf(edit, report, hadRate),
    );
  }

  private async replace(
    edits: ReportEdits,
    build: (signal: AbortSignal) => Promise<BuiltReport | null>,
    describe: (report: BuiltReport['report']) => Outcome,
  ): Promise<Outcome> {
    this.building = new AbortController();
    this.outcome = null;
    this.post();
    try {
      const built = await build(this.building.signal)
        .then(async (result) => result && replaceZip(this.open.path, result.zip).then(() => result))
        .catch((error: unknown) => {
          throw new Failure('not-possible', `${errorMessage(error).replace(/\.?$/, '.')} ${UNCHANGED}`, {
            cause: error,
          });
        });
      if (built === null) return passed(`Cancelled. ${UNCHANGED}`);
      await this.change({ built, edits });
      this.viewer.update(built.report.files);
      await vscode.env.clipboard.writeText(built.report.issueText);
      await this.rewriteCopies();
      return describe(built.report);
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

  private async saveAs(): Promise<Outcome | undefined> {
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
      canVerify: canVerify(report),
      edits: this.open.edits,
      busy: this.building !== null,
      outcome: this.outcome,
    } satisfies PreviewState);
  }
}
