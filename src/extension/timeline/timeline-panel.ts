/** Joins a webview to the analysis of a path. It serves a file's editor and a capture's panel alike. */
import { randomBytes } from 'node:crypto';
import * as vscode from 'vscode';
import { webviewHtml } from '../../view/html';
import { readHostCommand } from '../../view/protocol';
import { reportErrors } from '../notify';
import type { Analyses, Lease } from '../worker/analysis';
import type { Place } from '../worker/protocol';
import { problemPage } from './problem-page';

export class TimelinePanel {
  private readonly lease: Lease;

  constructor(
    private readonly panel: vscode.WebviewPanel,
    private readonly path: string,
    private readonly assets: vscode.Uri,
    analyses: Analyses,
  ) {
    panel.webview.options = { enableScripts: true, localResourceRoots: [assets] };
    this.lease = analyses.lease(path, {
      reset: () => this.load(),
      toView: (message) => void panel.webview.postMessage(message),
    });
    panel.webview.onDidReceiveMessage((message: unknown) => this.receive(message));
    panel.onDidDispose(() => this.lease.dispose());
    this.load();
  }

  show(place: Place | undefined, preserveFocus: boolean): void {
    this.panel.reveal(undefined, preserveFocus);
    this.lease.analysis.retry();
    if (place) this.lease.reveal(place);
  }

  private load(): void {
    const { webview } = this.panel;
    const { problem } = this.lease.analysis;
    const nonce = randomBytes(16).toString('hex');
    const asset = (name: string): string =>
      webview.asWebviewUri(vscode.Uri.joinPath(this.assets, name)).toString();
    webview.html =
      problem === null
        ? webviewHtml({
            scriptUri: asset('webview.js'),
            styleUri: asset('webview.css'),
            nonce,
            cspSource: webview.cspSource,
            path: this.path,
          })
        : problemPage(this.path, problem, nonce);
  }

  private receive(message: unknown): void {
    if (this.lease.analysis.problem !== null) {
      if (message === 'retry') this.lease.analysis.retry();
      return;
    }
    const command = readHostCommand(message);
    if (command) void reportErrors(() => vscode.env.clipboard.writeText(command.text));
    else this.lease.fromView(message);
  }
}
