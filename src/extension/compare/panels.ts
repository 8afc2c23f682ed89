/** The editor's tabs that show comparisons. After a reload, each is made again from its two turns. */
import * as vscode from 'vscode';
import type { ComparisonView, TurnRef } from '../../app/compare';
import { runJob } from '../../app/threads';
import { errorMessage, Failure } from '../../base/failure';
import { asObject, asString } from '../../base/json';
import { currentPath } from '../../app/captures';
import type { AnalysisOptions } from '../../turn/options';
import { notify, reportErrors } from '../notify';
import { plainText } from '../plain-text';
import { SHOW_PLACE } from '../sidebar/show-place';

const VIEW_TYPE = 'tokenscope.comparison';

function fill(panel: vscode.WebviewPanel, { title, html, places }: ComparisonView): void {
  panel.title = plainText(title);
  panel.webview.options = { enableScripts: true, localResourceRoots: [] };
  panel.webview.html = html;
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
  function savedTurn(saved: unknown): TurnRef {
    const path = asString(asObject(saved)?.path);
    if (path === undefined) throw new Failure('not-possible', 'Its turns are not known.');
    return { path: currentPath(path), turn: asString(asObject(saved)?.turn), analysis: optionsFor(path) };
  }
  return vscode.window.registerWebviewPanelSerializer(VIEW_TYPE, {
    async deserializeWebviewPanel(panel, state: unknown): Promise<void> {
      const closed = new AbortController();
      panel.onDidDispose(() => closed.abort());
      try {
        // With no folder of its own, the result is not added to the trace a second time.
        const job = { a: savedTurn(asObject(state)?.a), b: savedTurn(asObject(state)?.b), ownFolders: [] };
        fill(panel, await runJob('comparePage', job, { signal: closed.signal, graceMs: 0 }));
      } catch (error) {
        if (closed.signal.aborted) return;
        panel.dispose();
        notify('warning', `A comparison cannot be restored. ${errorMessage(error)}`);
      }
    },
  });
}
