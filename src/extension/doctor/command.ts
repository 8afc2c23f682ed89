/** The command "Check This Set-up". */
import * as vscode from 'vscode';
import { checkRequest } from '../../app/request-body';
import { runJob } from '../../app/threads';
import { asObject, parseJson, type JsonObject } from '../../base/json';
import type { Connection } from '../connection/connection';
import { pickModel, type Servers } from '../connection/servers';
import { withCancel } from '../progress';
import { openRequests, type OpenRequest } from '../send-request';
import type { DoctorPages } from './pages';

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

export async function checkSetUp(
  connection: Connection,
  servers: Servers,
  pages: DoctorPages,
): Promise<void> {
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
    'Checking the set-up',
    (signal, onProgress) =>
      runJob('doctor', { upstream, model, capture: proxy?.out, ...chosen }, { signal, onProgress }),
    { endsEarly: true },
  );
  if (result !== undefined) pages.show(result);
}
