/** The command "Check This Set-up". */
import { randomBytes } from 'node:crypto';
import * as vscode from 'vscode';
import { checkRequest } from '../../app/request-body';
import { runJob } from '../../app/threads';
import { asObject, parseJson, type JsonObject } from '../../base/json';
import { escapeHtml } from '../../view/html';
import type { Connection } from '../connection/connection';
import { pickModel, type Servers } from '../connection/servers';
import { withCancel } from '../progress';
import { openRequests, type OpenRequest } from '../send-request';
import { doctorPage } from './page';

/** It asks only where a request is open in the editor. `undefined` if the user gives up. */
async function chooseRequest(): Promise<{ request?: JsonObject } | undefined> {
  const requests = openRequests();
  if (requests.length === 0) return {};
  const items: OpenRequest[] = [{ label: "$(beaker) Tokenscope's own tools and prompt" }, ...requests];
  const picked = await vscode.window.showQuickPick(items, {
    title: 'Check the set-up with',
    ignoreFocusOut: true,
  });
  if (picked?.request) checkRequest(picked.request.text, picked.request.name);
  return picked && { request: asObject(parseJson(picked.request?.text ?? '')) };
}

/** The editor's Markdown extension draws it, unless the user has turned that off. */
function rendered(markdown: string): Thenable<string> {
  return vscode.commands
    .executeCommand<string>('markdown.api.render', markdown)
    .then(undefined, () => `<pre>${escapeHtml(markdown)}</pre>`);
}

async function show(markdown: string): Promise<void> {
  const table = await rendered(markdown);
  const { webview } = vscode.window.createWebviewPanel(
    'tokenscope.doctor',
    'Set-up check',
    vscode.ViewColumn.Active,
    { enableScripts: true, enableFindWidget: true, localResourceRoots: [] },
  );
  webview.onDidReceiveMessage(async (message: unknown) => {
    if (message !== 'copy') return;
    await vscode.env.clipboard.writeText(markdown);
    vscode.window.setStatusBarMessage('$(check) Copied the table', 4000);
  });
  webview.html = doctorPage(table, randomBytes(16).toString('hex'));
}

export async function checkSetUp(connection: Connection, servers: Servers): Promise<void> {
  const proxy = await connection.find();
  const url = proxy?.upstream ?? (await servers.askAddress('The server to check'));
  const chosen = url === undefined ? undefined : await chooseRequest();
  if (url === undefined || chosen === undefined) return;
  const { upstream, probe } = await servers.reach(url);
  const named = probe.models.find((name) => name === chosen.request?.model);
  const model = probe.router
    ? (named ?? (await pickModel(probe.models, 'Pick the model to check')))
    : undefined;
  if (probe.router && probe.models.length > 0 && model === undefined) return;
  const result = await withCancel(
    'Checking the set-up, in at most 30 requests',
    (signal, onProgress) =>
      runJob('doctor', { upstream, model, capture: proxy?.out, ...chosen }, { signal, onProgress }),
    { endsEarly: true },
  );
  if (result !== undefined) await show(result.markdown);
}
