/** The gauge in the status bar. It is an item of its own, since it changes too often for a tooltip with links. */
import * as vscode from 'vscode';
import { gaugeReadings } from '../view/wording/gauge';
import type { Connection } from './connection/connection';

export class GaugeItem implements vscode.Disposable {
  private readonly item = vscode.window.createStatusBarItem('gauge', vscode.StatusBarAlignment.Left, -1);
  private readonly subscription: vscode.Disposable;

  constructor(private readonly connection: Connection) {
    this.item.name = 'Tokenscope gauge';
    this.item.command = 'tokenscope.showTimeline';
    this.subscription = vscode.Disposable.from(
      connection.onGauge(() => this.render()),
      connection.onDidChange(() => this.render()),
    );
  }

  dispose(): void {
    this.subscription.dispose();
    this.item.dispose();
  }

  private render(): void {
    const { proxy, gauge } = this.connection;
    const readings = proxy?.paused ? [] : gaugeReadings(gauge.activity, gauge.context);
    if (readings.length === 0) return this.item.hide();
    const isWarning = readings.some((reading) => reading.isWarning);
    const text = readings.map(({ label }) => label).join(' · ');
    const icon = isWarning ? 'warning' : gauge.activity ? 'loading~spin' : 'dashboard';
    this.item.text = `$(${icon}) ${text}`;
    this.item.accessibilityInformation = { label: `Gauge: ${text}` };
    this.item.tooltip = readings.map(({ detail }) => detail).join('\n');
    this.item.backgroundColor = isWarning
      ? new vscode.ThemeColor('statusBarItem.warningBackground')
      : undefined;
    this.item.show();
  }
}
