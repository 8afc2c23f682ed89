/** The gauge in the status bar. Each reading is an item, since the editor cuts off a long one. */
import * as vscode from 'vscode';
import { activityReading, contextReading, hangUpReading, type GaugeReading } from '../view/wording/gauge';
import type { Connection } from './connection/connection';

function createItem(id: string, name: string, priority: number): vscode.StatusBarItem {
  const item = vscode.window.createStatusBarItem(id, vscode.StatusBarAlignment.Left, priority);
  return Object.assign(item, { name: `Tokenscope: ${name}`, command: 'tokenscope.showTimeline' });
}

function show(item: vscode.StatusBarItem, icon: string, reading: GaugeReading | null): void {
  if (reading === null) return item.hide();
  const { label, detail, isWarning } = reading;
  item.text = `$(${isWarning ? 'warning' : icon}) ${label}`;
  item.accessibilityInformation = { label };
  item.tooltip = detail;
  item.backgroundColor = isWarning ? new vscode.ThemeColor('statusBarItem.warningBackground') : undefined;
  item.show();
}

export function showGauge(connection: Connection): vscode.Disposable {
  // What comes and goes stands last, so that it moves nothing.
  const context = createItem('context', 'context', -1);
  const doing = createItem('activity', 'what the server is doing', -2);
  const hangUp = createItem('hang-up', 'an agent that will hang up', -3);
  const render = (): void => {
    const { proxy, gauge } = connection;
    const { activity } = gauge;
    show(context, 'dashboard', proxy?.paused ? null : contextReading(gauge.context));
    show(doing, 'loading~spin', activity && activityReading(activity));
    show(hangUp, 'warning', activity && hangUpReading(activity));
  };
  return vscode.Disposable.from(
    connection.onGauge(render),
    connection.onDidChange(render),
    context,
    doing,
    hangUp,
  );
}
