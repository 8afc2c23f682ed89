/** The command "Verify". */
import * as vscode from 'vscode';
import { currentPath } from '../../app/captures';
import type { ServerProbe } from '../../app/servers';
import { runJob } from '../../app/threads';
import { asObject, asString } from '../../base/json';
import type { AnalysisOptions } from '../../turn/options';
import type { Verification } from '../../view/verification';
import { costText, verificationDocument } from '../../view/wording/verify';
import { pickModel, type Servers } from '../connection/servers';
import { reportErrors } from '../notify';
import { choosePath } from '../opening/choose-path';
import { withCancel } from '../progress';
import { SHOW_PLACE } from '../timeline/show-place';
import { loadPage } from '../webviews';

const AS_RECORDED = 'The model that each request names';

interface VerifySetup {
  context: vscode.ExtensionContext;
  servers: Servers;
  optionsFor(path: string): AnalysisOptions;
}

/** `undefined` if the user gives up. */
async function chooseModel({ router, models }: ServerProbe): Promise<{ model?: string } | undefined> {
  if (!router) return {};
  const model = await pickModel([AS_RECORDED, ...models], 'Pick the model to verify');
  return model === undefined ? undefined : model === AS_RECORDED ? {} : { model };
}

function show(path: string, result: Verification): void {
  const options = { enableFindWidget: true };
  const { webview } = vscode.window.createWebviewPanel(
    'tokenscope.verify',
    'Verify',
    vscode.ViewColumn.Active,
    options,
  );
  webview.onDidReceiveMessage((id: unknown) => {
    const turn = result.turns.find((each) => each.id === id);
    if (turn === undefined) return;
    const place = { turn: turn.id, token: turn.parting?.token ?? undefined };
    void reportErrors(() => vscode.commands.executeCommand(SHOW_PLACE, currentPath(path), place));
  });
  loadPage(webview, 'webview', { result: { blocks: verificationDocument(result), look: 'narrow' } });
}

/** `row` is a capture or a file in the side bar. */
export async function verifyCapture(setup: VerifySetup, row: unknown): Promise<void> {
  const { context, servers } = setup;
  const path =
    asString(asObject(row)?.path) ?? (await choosePath(context, 'The capture to verify', 'Verify'));
  const url = path === undefined ? undefined : await servers.askAddress('The server to verify');
  if (path === undefined || url === undefined) return;
  const { upstream, probe } = await servers.reach(url);
  const chosen = await chooseModel(probe);
  if (chosen === undefined) return;
  const job = { path, upstream, analysis: setup.optionsFor(path), ...chosen };
  const cost = await withCancel('Finding the good turns', (signal, onProgress) =>
    runJob('verifyCost', job, { signal, onProgress, graceMs: 0 }),
  );
  if (cost === undefined) return;
  const question = { modal: true, detail: costText(cost) };
  if (!(await vscode.window.showInformationMessage(`Verify on ${url}?`, question, 'Verify'))) return;
  const result = await withCancel(
    'Verifying',
    (signal, onProgress) => runJob('verify', job, { signal, onProgress }),
    {
      endsEarly: true,
    },
  );
  if (result !== undefined) show(path, result);
}
