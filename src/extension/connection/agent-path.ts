/** The way that an agent's requests take: to the proxy, and from there straight to the server. */
import * as vscode from 'vscode';
import { askJson, patience, Refusal } from '../../backends/client';
import { isFailure } from '../../base/failure';
import type { ProxyStatus } from '../../proxy/control/client';
import { proxyOrigin } from './proxy-address';

/**
 * Why an agent would get HTTP 502, if it would. A proxy keeps the environment that it started with, which
 * may lack a certificate that this window has. The route loads no model and is not recorded.
 */
export function obstacleFor({ port }: ProxyStatus): Promise<string | null> {
  return askJson({ url: proxyOrigin(port) }, '/v1/models', patience()).then(
    () => null,
    (error: unknown) => (error instanceof Refusal && error.status === 502 ? error.message : null),
  );
}

/** For the user whose editor can reach a server that Tokenscope cannot. */
export function proxySettingHint(error: unknown, url: string): string {
  const isExempt = ['127.0.0.1', 'localhost', '[::1]'].includes(new URL(url).hostname);
  const applies =
    isFailure(error, 'server-down') && !isExempt && vscode.workspace.getConfiguration('http').get('proxy');
  return applies ? " Tokenscope connects directly, not through the editor's http.proxy." : '';
}
