/** The editor's tabs that show the doctor's result. After a reload, each is read again from its saved file. */
import * as v from 'valibot';
import * as vscode from 'vscode';
import { runJob } from '../../app/threads';
import { decode } from '../../base/decode';
import type { SetUpCheck } from '../../trace/set-up-check';
import { type Button, quiet, title } from '../../view/document';
import { type Fix, isSameFix } from '../../view/fixes';
import { diagnosisDocument } from '../../view/wording/doctor';
import { applyButton } from '../../view/wording/fix';
import type { Connection } from '../connection/connection';
import { notify, reportErrors } from '../notify';
import { loadPage } from '../webviews';

const VIEW_TYPE = 'tokenscope.doctor';
const SAVED_STATE = v.object({ file: v.string() });

const COPY: Button = {
  kind: 'button',
  label: 'Copy the table',
  press: 'copy',
  appearance: 'secondary',
  hint: 'As Markdown, for an issue.',
};
const UNDO: Button = {
  kind: 'button',
  label: 'Undo',
  press: 'undo',
  appearance: 'secondary',
  hint: 'The proxy stops using this fix.',
};

type ShownCheck = SetUpCheck & { markdown: string; saved: string | null };

export class DoctorPages {
  constructor(
    private readonly connection: Connection,
    private readonly apply: (fix: Fix) => Promise<void>,
  ) {}

  show(result: ShownCheck): void {
    const options = { enableFindWidget: true };
    this.fill(
      vscode.window.createWebviewPanel(VIEW_TYPE, 'Set-up check', vscode.ViewColumn.Active, options),
      result,
    );
  }

  register(): vscode.Disposable {
    return vscode.window.registerWebviewPanelSerializer(VIEW_TYPE, {
      deserializeWebviewPanel: async (panel, state: unknown) => {
        const closed = new AbortController();
        panel.onDidDispose(() => closed.abort());
        const saved = decode(SAVED_STATE, state);
        const result =
          saved &&
          (await runJob('savedDiagnosis', saved, { signal: closed.signal, graceMs: 0 }).catch(
            () => undefined,
          ));
        if (closed.signal.aborted) return;
        if (result) {
          this.fill(panel, result);
          return;
        }
        panel.dispose();
        notify('warning', 'The set-up check cannot be restored. Run Check This Set-up again.');
      },
    });
  }

  private fill(panel: vscode.WebviewPanel, result: ShownCheck): void {
    const { connection } = this;
    const { fix, started, saved } = result;
    const inForce = (): Fix[] => connection.proxy?.fixes ?? [];
    const others = (fixes: readonly Fix[]): Fix[] =>
      fixes.filter((applied) => !fix || !isSameFix(applied, fix));
    let drawnAsApplied: boolean | undefined;
    const draw = (): void => {
      const isApplied = others(inForce()).length < inForce().length;
      if (isApplied === drawnAsApplied) return;
      drawnAsApplied = isApplied;
      const apply = fix ? applyButton(fix) : undefined;
      const button = isApplied ? UNDO : apply && { ...apply, press: 'apply' };
      const when = new Date(started).toLocaleString(vscode.env.language, {
        dateStyle: 'medium',
        timeStyle: 'short',
      });
      const blocks = [
        title('Set-up check', COPY),
        diagnosisDocument(result, { button, isApplied, note: quiet(` Checked ${when}.`) }),
      ];
      loadPage(panel.webview, 'webview', { result: { blocks, look: 'narrow', state: { file: saved } } });
    };
    draw();
    const watch = connection.onDidChange(draw);
    panel.onDidDispose(() => void watch.dispose());
    panel.webview.onDidReceiveMessage((message: unknown) =>
      reportErrors(async () => {
        if (message === 'apply' && fix && applyButton(fix)) await this.apply(fix);
        if (message === 'undo') await connection.changeFixes(others);
        if (message !== 'copy') return;
        await vscode.env.clipboard.writeText(result.markdown);
        vscode.window.setStatusBarMessage('$(check) Copied the table', 4000);
      }),
    );
  }
}
