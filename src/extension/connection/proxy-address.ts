/** The address that an agent uses as its base URL. */
import * as vscode from 'vscode';
import type { Actions } from '../notify';

export function proxyOrigin(port: number): string {
  return `http://127.0.0.1:${port}`;
}

export function proxyAddress(port: number): string {
  return `${proxyOrigin(port)}/v1`;
}

export async function copyAddress(address: string): Promise<void> {
  await vscode.env.clipboard.writeText(address);
  vscode.window.setStatusBarMessage(`$(check) Copied ${address}`, 4000);
}

/**
 * An agent usually runs beside the extension and needs no forwarding. One on the desktop of a remote
 * window does. In a browser the forwarded address is behind the editor's login, which no agent has.
 */
export function forwardingAction(port: number): Actions {
  if (vscode.env.remoteName === undefined || vscode.env.uiKind !== vscode.UIKind.Desktop) return {};
  return {
    'Copy for a Local Agent': async () => {
      const forwarded = await vscode.env.asExternalUri(vscode.Uri.parse(proxyAddress(port)));
      await copyAddress(forwarded.toString(true));
    },
  };
}
