/** The way that an agent's requests take: to the proxy, and from there straight to the server. */
import * as vscode from 'vscode';
import { isFailure } from '../../base/failure';

/** For the user whose editor can reach a server that Tokenscope cannot. */
export function proxySettingHint(error: unknown, url: string): string {
  const isExempt = ['127.0.0.1', 'localhost', '[::1]'].includes(new URL(url).hostname);
  const applies =
    isFailure(error, 'server-down') && !isExempt && vscode.workspace.getConfiguration('http').get('proxy');
  return applies ? " Tokenscope connects directly, not through the editor's http.proxy." : '';
}
