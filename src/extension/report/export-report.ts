/** "Export report": the zip, the clipboard and the preview, with no question first. */
import * as vscode from 'vscode';
import type { AnalysisOptions } from '../../turn/options';
import { setKept } from '../../storage/captures/kept';
import { isRecordedTurn } from '../../storage/captures/names';
import { errorMessage } from '../../base/failure';
import { asObject } from '../../base/json';
import { NO_EDITS, type ReportEdits } from '../../view/report-preview';
import { notify } from '../notify';
import { redactionPatterns, reportsFolder } from '../settings';
import type { FindingNode, TurnNode } from '../sidebar/nodes';
import type { Target } from '../../app/writable-trace';
import { runJob } from '../../app/threads';
import { unlessCancelled, withCancel } from '../progress';
import { ReportPreview } from './preview';
import type { BuiltReport } from '../../app/report';
import { createZip } from './zip-file';

export function isExportableRow(argument: unknown): argument is TurnNode | FindingNode {
  const kind = asObject(argument)?.kind;
  return kind === 'turn' || kind === 'finding';
}

export class ReportExporter {
  /** So that a double click makes one report. */
  private readonly running = new Set<string>();

  constructor(
    private readonly context: vscode.ExtensionContext,
    private readonly onKept: () => void,
  ) {}

  exportRow(row: TurnNode | FindingNode, analysis: AnalysisOptions): Promise<void> {
    const { file, turn } = row.row;
    return this.export({ file, turn, analysis }, row.kind === 'finding' ? row.finding.id : undefined);
  }

  async export(target: Target, findingId: string | undefined): Promise<void> {
    const key = JSON.stringify([target.file, target.turn, findingId]);
    if (this.running.has(key)) return;
    this.running.add(key);
    await this.write(target, findingId).finally(() => this.running.delete(key));
  }

  private async write(target: Target, findingId: string | undefined): Promise<void> {
    const { context } = this;
    const folder = reportsFolder(context.globalStorageUri.fsPath);
    const build = async (
      { conversation, texts, patterns, undone }: ReportEdits,
      signal: AbortSignal,
      frozenTurn?: Uint8Array,
    ): Promise<BuiltReport | null> => {
      const keep = undone.map(({ text }) => text);
      const options = {
        findingId,
        conversation,
        texts,
        keep,
        patterns: [...redactionPatterns(), ...patterns],
      };
      // The thread is ended outright, since a slow pattern never yields.
      const job = runJob('reportOnTarget', { target, options, frozenTurn }, { signal, graceMs: 0 });
      return (await unlessCancelled(job, signal)) ?? null;
    };
    const built = await withCancel('Exporting the report', (signal) => build(NO_EDITS, signal));
    if (!built) return;
    const { frozenTurn, zip, report } = built;
    const path = await createZip(folder, zip);
    await vscode.env.clipboard.writeText(report.issueText);
    const assets = vscode.Uri.joinPath(context.extensionUri, 'dist');
    new ReportPreview(assets, path, built, (edits, signal) => build(edits, signal, frozenTurn));
    if (target.temporary || !isRecordedTurn(target.file)) return;
    await setKept(target.file, true).then(this.onKept, (error: unknown) =>
      notify('warning', `The report is written, but its turn is not marked as kept: ${errorMessage(error)}`),
    );
  }
}
