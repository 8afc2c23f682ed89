/** The guard's item in the status bar: its mode and its mends, or the calls that wait for the user. */
import * as vscode from 'vscode';
import type { ProxyStatus } from '../../app/proxy/remote';
import { formatCount, plural } from '../../base/quote';
import type { GuardMode } from '../../trace/guard-records';
import type { Connection } from '../connection/connection';

const MODES: Record<GuardMode, { name: string; does: string }> = {
  off: { name: 'guard off', does: 'The guard is off, so a bad reply reaches your agent.' },
  mend: { name: 'guard on', does: 'The guard mends a bad reply before your agent sees it.' },
  ask: { name: 'guard asks', does: 'The guard stops a faulty call on the timeline, for you to decide.' },
};

const BY_FIX = { name: 'guard by a fix', does: 'The guard mends only the faults that an applied fix names.' };

function describe({
  guard,
  mends,
  breakpoints,
  paused,
  fixes,
}: ProxyStatus): [text: string, tooltip: string] {
  if (breakpoints.length > 0)
    return [`${plural(breakpoints.length, 'call')} waiting`, 'A faulty call waits for you. Click to decide.'];
  // A breakpoint needs a recorded turn.
  const isByFix = guard === 'off' && fixes.some(({ hooks }) => hooks.some(({ hook }) => hook === 'guard'));
  const { name, does } = isByFix ? BY_FIX : MODES[guard === 'ask' && paused ? 'mend' : guard];
  if (mends === 0) return [name, `${does} Click to change.`];
  const count = formatCount(mends);
  return [
    `${name} · ${count} mended`,
    `${does} It has mended ${count} since the proxy started. Click to change.`,
  ];
}

export function showGuardStatus(connection: Connection): vscode.Disposable {
  const item = vscode.window.createStatusBarItem('guard', vscode.StatusBarAlignment.Left);
  item.name = 'Tokenscope: guard';
  const render = (): void => {
    const { proxy } = connection;
    const waits = proxy !== null && proxy.breakpoints.length > 0;
    void vscode.commands.executeCommand('setContext', 'tokenscope.waiting', waits);
    if (proxy === null) return item.hide();
    const [text, tooltip] = describe(proxy);
    item.text = `$(${waits ? 'debug-breakpoint' : 'shield'}) ${text}`;
    item.tooltip = tooltip;
    item.accessibilityInformation = { label: `Tokenscope: ${text}` };
    item.command = waits ? 'tokenscope.showBreakpoint' : 'tokenscope.setGuard';
    item.backgroundColor = waits ? new vscode.ThemeColor('statusBarItem.warningBackground') : undefined;
    item.show();
  };
  render();
  return vscode.Disposable.from(item, connection.onDidChange(render));
}
