/** The command "Send Request": one turn with no agent. */
import { existsSync } from 'node:fs';
import { posix } from 'node:path';
import * as vscode from 'vscode';
import { probeServer, sendRequest, type Upstream, type ServerProbe } from '../app/servers';
import type { Connection } from './connection/connection';
import { pickModel, type Servers } from './connection/servers';
import { plainText } from './plain-text';
import { checkRequest, looksLikeRequest, modelOf, promptRequest, withModel } from '../app/request-body';
import { proxyCandidates } from './settings';
import type { TurnActions } from './tasks/turn-actions';
import type { CapturePanels } from './timeline/capture-panels';
import { turnId } from '../app/captures';
import { withCancel } from './progress';

export interface OpenRequest extends vscode.QuickPickItem {
  request?: { name: string; text: string };
}

/** The active editor's comes first. The others count too, since the timeline covers a request once it is sent. */
export function openRequests(): OpenRequest[] {
  const editor = vscode.window.activeTextEditor;
  const documents = new Set([...(editor ? [editor.document] : []), ...vscode.workspace.textDocuments]);
  const requests = [...documents]
    .filter(({ uri }) => uri.scheme === 'file' || uri.scheme === 'untitled' || uri === editor?.document.uri)
    .map((document) => ({ name: posix.basename(document.uri.path), text: document.getText() }));
  if (editor) requests.unshift({ name: 'The selection', text: editor.document.getText(editor.selection) });
  return requests
    .filter(({ text }) => looksLikeRequest(text))
    .map((request) => ({
      label: `$(json) ${plainText(request.name)}`,
      description: 'open in the editor',
      request,
    }));
}

async function chooseBody(): Promise<string | undefined> {
  const requests = openRequests();
  if (requests.length > 0) {
    const items: OpenRequest[] = [...requests, { label: '$(edit) Type a prompt' }];
    const picked = await vscode.window.showQuickPick(items, {
      title: 'Send a request',
      ignoreFocusOut: true,
    });
    if (picked === undefined) return undefined;
    if (picked.request) {
      checkRequest(picked.request.text, picked.request.name);
      return picked.request.text;
    }
  }
  const prompt = await vscode.window.showInputBox({
    title: 'Send a prompt',
    prompt: 'To send tools too, open a chat request as JSON and run this command again.',
    ignoreFocusOut: true,
  });
  return prompt === undefined || prompt.trim() === '' ? undefined : promptRequest(prompt);
}

async function routed(body: string, probe: ServerProbe): Promise<string | undefined> {
  // With no models to choose from, the server's own refusal says the most.
  if (!probe.router || probe.models.length === 0 || probe.models.includes(modelOf(body) ?? '')) return body;
  const model = await pickModel(probe.models, 'Pick the model for this request');
  return model === undefined ? undefined : withModel(body, model);
}

export class RequestSender {
  /** With no proxy running, this window's requests to one server share a capture. */
  private readonly ownCaptures = new Map<string, string>();

  constructor(
    private readonly connection: Connection,
    private readonly servers: Servers,
    private readonly panels: CapturePanels,
    private readonly actions: TurnActions,
    private readonly onCaptureChange: () => void,
  ) {}

  async run(): Promise<void> {
    const chosen = await chooseBody();
    if (chosen === undefined) return;
    const proxy = await this.connection.find();
    const url = proxy?.upstream ?? (await this.servers.askAddress('Send the request to a server'));
    if (url === undefined) return;
    // The request goes from this thread, so the server is tried from here too.
    const { upstream, probe } = await this.servers.reach(url, probeServer);
    const body = await routed(chosen, probe);
    if (body !== undefined) await this.send(upstream, body, proxy?.out ?? (await this.ownCapture(url)));
  }

  private async ownCapture(url: string): Promise<string> {
    const known = this.ownCaptures.get(url);
    if (known !== undefined && existsSync(known)) return known;
    const dir = await this.connection.newCapture(url);
    await this.servers.rememberSent(dir, url);
    this.ownCaptures.set(url, dir);
    return dir;
  }

  private async send(upstream: Upstream, body: string, dir: string): Promise<void> {
    const onStart = (file: string): void => {
      this.panels.show(dir, { turn: turnId(file) });
      this.onCaptureChange();
    };
    const file = await withCancel(`Waiting for the reply from ${upstream.url}`, (signal) =>
      sendRequest({ upstream, body, out: { dir }, candidates: proxyCandidates(), signal, onStart }),
    ).finally(this.onCaptureChange);
    if (file !== undefined) await this.actions.recoverSent(file, upstream);
  }
}
