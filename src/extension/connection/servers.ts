/** Asks the user for a server's address, key and model, each only when it is needed. */
import { dirname } from 'node:path';
import * as vscode from 'vscode';
import {
  normaliseAddress,
  publicAddress,
  type Upstream,
  type ServerProbe,
  type probeServer,
} from '../../app/servers';
import { runJob } from '../../app/threads';
import { pickAddress } from './address-picker';
import { errorMessage, isFailure } from '../../base/failure';
import { asArray, asObject, asString } from '../../base/json';
import { plainText } from '../plain-text';
import { proxyPort, serverAddress } from '../settings';

export interface Reached {
  upstream: Upstream;
  probe: ServerProbe;
}

const LAST_ADDRESS = 'lastServerAddress';
const SENT_CAPTURES = 'sentCaptures';
const MAX_SENT_CAPTURES = 50;
const LOOPBACK = ['127.0.0.1', 'localhost', '0.0.0.0'];

function addressProblem(input: string, ownPort: number): string | null {
  try {
    const address = normaliseAddress(input);
    // The address is saved in the clear, and shows in the proxy's command line.
    if (address !== publicAddress(address))
      return 'Leave out the login and the query. If the server wants an API key, you will be asked for it.';
    const { hostname, port } = new URL(address);
    if (!LOOPBACK.includes(hostname) || Number(port) !== ownPort) return null;
    return `Port ${ownPort} is for Tokenscope's own proxy. Enter the server's address, or change the setting tokenscope.proxy.port.`;
  } catch (error) {
    return plainText(errorMessage(error));
  }
}

async function askKey(url: string, wasRefused: boolean): Promise<string | undefined> {
  const key = await vscode.window.showInputBox({
    title: wasRefused ? 'The server refused that API key' : 'The server wants an API key',
    prompt: plainText(`Enter the API key of ${url}. It is kept in the editor's secret storage.`),
    password: true,
    ignoreFocusOut: true,
    validateInput: (text) =>
      /^[ -~]*$/.test(text.trim()) ? null : 'A key holds only printable ASCII characters.',
  });
  return key?.trim() === '' ? undefined : key?.trim();
}

type Prober = typeof probeServer;

/** The editor lends its `http.proxy` and certificates to this thread, but not to a worker, nor to the proxy. */
const probeDirectly: Prober = (upstream, model) =>
  runJob('probe', { upstream, model }, { signal: new AbortController().signal });

export async function probeWithProgress(
  upstream: Upstream,
  model?: string,
  prober = probeDirectly,
): Promise<ServerProbe> {
  const title = plainText(`Asking ${upstream.url}${model === undefined ? '' : ` about ${model}`}`);
  return vscode.window.withProgress({ location: vscode.ProgressLocation.Window, title }, () =>
    prober(upstream, model),
  );
}

export async function pickModel(models: readonly string[], placeHolder: string): Promise<string | undefined> {
  if (models.length <= 1) return models[0];
  const picked = await vscode.window.showQuickPick(
    models.map((model) => ({ label: plainText(model), model })),
    { title: 'The server has several models', placeHolder, ignoreFocusOut: true },
  );
  return picked?.model;
}

export class Servers {
  constructor(private readonly context: vscode.ExtensionContext) {}

  async askAddress(title: string): Promise<string | undefined> {
    const ownPort = proxyPort();
    const initial = asString(this.context.globalState.get(LAST_ADDRESS)) ?? serverAddress();
    const input = await pickAddress(title, initial, (text) => addressProblem(text, ownPort));
    if (input === undefined) return undefined;
    const url = normaliseAddress(input);
    await this.context.globalState.update(LAST_ADDRESS, url);
    return url;
  }

  /** Notes the server that the user chose for a capture that no proxy records. */
  async rememberSent(dir: string, url: string): Promise<void> {
    const { globalState } = this.context;
    const known = asArray(globalState.get(SENT_CAPTURES));
    await globalState.update(SENT_CAPTURES, [{ dir, url }, ...known].slice(0, MAX_SENT_CAPTURES));
  }

  /** The server that the user had this turn's request sent to. */
  sentTo(file: string): string | undefined {
    const known = asArray(this.context.globalState.get(SENT_CAPTURES)).map(asObject);
    return asString(known.find((capture) => capture?.dir === dirname(file))?.url);
  }

  /** A key is stored only once the server has accepted it. */
  async reach(url: string, prober: Prober = probeDirectly): Promise<Reached> {
    const secret = `apiKey ${url}`;
    const stored = await this.context.secrets.get(secret);
    const upstream: Upstream = { url, apiKey: stored };
    for (;;) {
      try {
        const probe = await probeWithProgress(upstream, undefined, prober);
        if (upstream.apiKey !== undefined && upstream.apiKey !== stored) {
          await this.context.secrets.store(secret, upstream.apiKey);
        }
        return { upstream, probe };
      } catch (error) {
        if (!isFailure(error, 'server-unauthorized')) throw error;
        upstream.apiKey = await askKey(url, upstream.apiKey !== undefined);
        if (upstream.apiKey === undefined) throw error;
      }
    }
  }
}
