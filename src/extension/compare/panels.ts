/** The editor's tabs that show comparisons. After a reload, each is made again from its two turns. */
import * as v from 'valibot';
import * as vscode from 'vscode';
import type { ComparisonView, TurnRef } from '../../app/compare';
import { runJob } from '../../app/threads';
import { decode } from '../../base/decode';
import { errorMessage, Failure } from '../../base/failure';
import { currentPath } from '../../app/captures';
import type { AnalysisOptions } from '../../turn/options';
import { notify, reportErrors } from '../notify';
import { plainText } from '../plain-text';
import { SHOW_PLACE } from '../timeline/show-place';
import { loadPage } from '../webviews';

const VIEW_TYPE = 'tokenscope.comparison';
const SAVED_TURN = v.object({ path: v.string(), turn: v.string() });
const SAVED_STATE = v.object({ a: SAVED_TURN, b: SAVED_TURN });

function fill(panel: vscode.WebviewPanel, { title, blocks, places }: ComparisonView): void {
  panel.title = plainText(title);
  loadPage(panel.webview, 'webview', { result: { blocks, look: 'wide', state: places } });
  panel.webview.onDidReceiveMessage((side: unknown) => {
    if (side !== 'a' && side !== 'b') return;
    const { path, ...place } = places[side];
    void reportErrors(() => vscode.commands.executeCommand(SHOW_PLACE, currentPath(path), place));
  });
}

export function showComparison(view: ComparisonView): void {
  const options = { enableFindWidget: true };
  fill(vscode.window.createWebviewPanel(VIEW_TYPE, '', vscode.ViewColumn.Active, options), view);
}

export function restoreComparisons(optionsFor: (path: string) => AnalysisOptions): vscode.Disposable {
  const turnOf = ({ path, turn }: TurnRef): TurnRef => ({
    path: currentPath(path),
    turn,
    analysis: optionsFor(path),
  });
  return vscode.window.registerWebviewPanelSerializer(VIEW_TYPE, {
    async deserializeWebviewPanel(panel, state: unknown): Promise<void> {
      const closed = new AbortController();
      panel.onDidDispose(() => closed.abort());
      try {
        const saved = decode(SAVED_STATE, state);
        if (saved === undefined) throw new Failure('not-possible', 'Its turns are not known.');
        // With no folder of its own, the result is not added to the trace a second time.
        const job = { a: turnOf(saved.a), b: turnOf(saved.b), ownFolders: [] };
        fill(panel, await runJob('comparePage', job, { signal: closed.signal, graceMs: 0 }));
      } catch (error) {
        if (closed.signal.aborted) return;
        panel.dispose();
        notify('warning', `A comparison cannot be restored. ${errorMessage(error)}`);
      }
    },
  });
}
