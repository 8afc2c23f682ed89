/** "Export report": the zip, the clipboard and the preview, with no question first. */
import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import * as vscode from 'vscode';
import { setKept, isRecordedTurn, turnId } from '../../app/captures';
import { errorMessage } from '../../base/failure';
import { asObject, asString } from '../../base/json';
import { NO_EDITS } from '../../view/report-preview';
import type { Upstream } from '../../app/servers';
import type { Connection } from '../connection/connection';
import type { Servers } from '../connection/servers';
import { notify } from '../notify';
import { redactionPatterns, reportsFolder } from '../settings';
import type { Target } from '../../app/writable-trace';
import { runJob } from '../../app/threads';
import { unlessCancelled, withCancel } from '../progress';
import { ReportPreview, type Trials } from './preview';
import { SavedPreviews, type OpenReport } from './saved-previews';
import type { BuiltReport, ReportRequest } from '../../app/report';
import type { Analyses } from '../worker/analysis';
import { createZip } from './zip-file';

const VIEW_TYPE = 'tokenscope.report';

/** Gives `null` if cancelled. */
async function build(
  { target, findingId, edits }: Pick<OpenReport, 'target' | 'findingId' | 'edits'>,
  signal: AbortSignal,
  known: Pick<ReportRequest, 'frozenTurn' | 'inRun'>,
  trials?: Trials,
): Promise<BuiltReport | null> {
  const { conversation, full, shrunk: includeShrunk, texts, undone } = edits;
  const keep = undone.map(({ text }) => text);
  const patterns = [...new Set([...redactionPatterns(), ...edits.patterns])];
  const options = { findingId, conversation, full, includeShrunk, texts, keep, patterns };
  // The thread is ended outright, since a slow pattern never yields. Trials get time to save what they have.
  const graceMs = trials ? undefined : 0;
  const { upstream, mayShrink, onProgress } = trials ?? {};
  const job = runJob(
    'reportOnTarget',
    { target, options, ...known, upstream, mayShrink },
    { signal, onProgress, graceMs },
  );
  return (await unlessCancelled(job, signal)) ?? null;
}

export class ReportExporter implements vscode.WebviewPanelSerializer, vscode.Disposable {
  /** So that a double click makes one report. */
  private readonly running = new Set<string>();
  private readonly saved: SavedPreviews;
  private readonly serializer = vscode.window.registerWebviewPanelSerializer(VIEW_TYPE, this);
  private stopped = false;

  constructor(
    private readonly context: vscode.ExtensionContext,
    private readonly connection: Connection,
    private readonly servers: Servers,
    private readonly analyses: Analyses,
    private readonly onKept: () => void,
  ) {
    this.saved = new SavedPreviews(join(context.globalStorageUri.fsPath, 'previews'));
    void this.saved.prune().catch(() => undefined);
  }

  async export(target: Target, findingId: string | undefined): Promise<void> {
    const key = JSON.stringify([target.file, target.turn, findingId]);
    if (this.running.has(key)) return;
    this.running.add(key);
    await this.write(target, findingId).finally(() => this.running.delete(key));
  }

  async deserializeWebviewPanel(panel: vscode.WebviewPanel, state: unknown): Promise<void> {
    const id = asString(asObject(state)?.id) ?? '';
    this.discardOnClose(panel, id);
    try {
      const message = 'The report is as you left it. Copy Text puts the issue’s text on the clipboard again.';
      this.fill(panel, id, await this.saved.load(id), message);
    } catch (error) {
      panel.dispose();
      notify('warning', `A report’s preview cannot be restored. ${errorMessage(error)} Export it again.`);
    }
  }

  dispose(): void {
    this.stopped = true;
    this.serializer.dispose();
  }

  /** A panel that goes because the extension stops will be back. */
  private discardOnClose(panel: vscode.WebviewPanel, id: string): void {
    panel.onDidDispose(() => {
      if (!this.stopped) void this.saved.discard(id).catch(() => undefined);
    });
  }

  private fill(panel: vscode.WebviewPanel, id: string, report: OpenReport, message: string): ReportPreview {
    return new ReportPreview(panel, report, message, {
      id,
      rebuild: (current, signal, trials) =>
        build(current, signal, { frozenTurn: current.built.frozenTurn }, trials),
      findServer: () => this.findServer(),
      remember: (changed) => this.remember(id, changed),
    });
  }

  private async findServer(): Promise<Upstream | null> {
    const proxy = await this.connection.find();
    return proxy && (await this.servers.reach(proxy.upstream)).upstream;
  }

  private remember(id: string, report: OpenReport): Promise<void> {
    return this.saved
      .save(id, report)
      .catch((error: unknown) =>
        notify(
          'warning',
          `The report is written, but its preview will not outlast a reload: ${errorMessage(error)}`,
        ),
      );
  }

  private async write(target: Target, findingId: string | undefined): Promise<void> {
    const folder = reportsFolder(this.context.globalStorageUri.fsPath);
    const asked = { target, findingId, edits: NO_EDITS };
    const inRun = await this.analyses.inRun(
      target.transcript ?? target.file,
      turnId(target.file, target.turn),
    );
    const built = await withCancel('Exporting the report', (signal) => build(asked, signal, { inRun }));
    if (!built) return;
    const report = { ...asked, built, path: await createZip(folder, built.zip), copies: [] };
    await vscode.env.clipboard.writeText(built.report.issueText);
    const id = randomUUID();
    await this.remember(id, report);
    const panel = vscode.window.createWebviewPanel(VIEW_TYPE, 'Bug report', vscode.ViewColumn.Active, {
      enableFindWidget: true,
      retainContextWhenHidden: true,
    });
    this.discardOnClose(panel, id);
    const preview = this.fill(
      panel,
      id,
      report,
      'The zip is written, and the issue’s text is on the clipboard.',
    );
    void preview.reproduceIfConnected();
    if (target.temporary || !isRecordedTurn(target.file)) return;
    await setKept(target.file, true).then(this.onKept, (error: unknown) =>
      notify('warning', `The report is written, but its turn is not marked as kept: ${errorMessage(error)}`),
    );
  }
}
