/** Fills a webview with one of the bundled pages. */
import { randomBytes } from 'node:crypto';
import * as vscode from 'vscode';
import { type PageData, webviewHtml } from '../view/html';

export function loadPage(
  webview: vscode.Webview,
  bundle: 'webview' | 'report-preview',
  data?: PageData,
): void {
  const dist = vscode.Uri.file(__dirname);
  const asset = (type: string): string =>
    webview.asWebviewUri(vscode.Uri.joinPath(dist, `${bundle}.${type}`)).toString();
  webview.options = { enableScripts: true, localResourceRoots: [dist] };
  webview.html = webviewHtml({
    scriptUri: asset('js'),
    styleUri: asset('css'),
    nonce: randomBytes(16).toString('hex'),
    cspSource: webview.cspSource,
    ...data,
  });
}
