/** Shows the fields that the proxy sets on the agent's requests. One click undoes them. */
import * as vscode from 'vscode';
import { hooksText } from '../../view/fixes';
import { plainText } from '../plain-text';
import type { Connection } from './connection';

export function showAppliedFields(connection: Connection): vscode.Disposable {
  const item = vscode.window.createStatusBarItem('remedy', vscode.StatusBarAlignment.Left);
  item.name = 'Tokenscope: applied fix';
  item.command = 'tokenscope.undoRemedy';
  const render = (): void => {
    const { set, fixes = [] } = connection.proxy ?? {};
    const fields = hooksText([
      ...fixes.flatMap(({ hooks }) => hooks),
      ...(set ? [{ hook: 'set', fields: set } as const] : []),
    ]);
    void vscode.commands.executeCommand('setContext', 'tokenscope.applied', fields !== '');
    if (fields === '') return item.hide();
    item.text = `$(wrench) ${plainText(fields, 40)} $(close)`;
    item.tooltip = `The proxy applies this to your agent's requests: ${plainText(fields)}. Click to undo.`;
    item.accessibilityInformation = { label: item.tooltip };
    item.show();
  };
  render();
  return vscode.Disposable.from(item, connection.onDidChange(render));
}
