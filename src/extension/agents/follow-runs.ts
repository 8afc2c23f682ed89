/** Shows the newest `tokenscope run` live, from whatever terminal it was started. */
import * as vscode from 'vscode';
import { runningNow, watchRunning } from '../../app/run/running';
import type { Connection } from '../connection/connection';
import type { Servers } from '../connection/servers';
import type { CapturePanels } from '../timeline/capture-panels';

export function followRuns(
  connection: Connection,
  servers: Servers,
  panels: CapturePanels,
): vscode.Disposable {
  /** By process ID. A run that the user has left is not followed again. */
  let followed: number | undefined;
  const opened = new Set<number>();

  async function look(): Promise<void> {
    const [newest] = await runningNow();
    if (newest?.proxy.pid === followed) return;
    followed = newest?.proxy.pid;
    if (newest === undefined) return;
    const { proxy, cwd } = newest;
    connection.followRun(proxy);
    // Every window's status bar shows it. A tab opens only where the user is, or where the agent works.
    const isHere = vscode.window.state.focused || vscode.workspace.getWorkspaceFolder(vscode.Uri.file(cwd));
    if (isHere && !opened.has(proxy.pid)) panels.show(proxy.out, { turn: null }, true);
    opened.add(proxy.pid);
    // So that Prove knows the server after the run.
    await servers.rememberSent(proxy.out, proxy.upstream);
  }

  let looking = Promise.resolve();
  const lookNext = (): void => void (looking = looking.then(look).catch(() => undefined));
  lookNext();
  try {
    return new vscode.Disposable(watchRunning(lookNext));
  } catch {
    // No run can leave a note there either, and `run` says so.
    return vscode.Disposable.from();
  }
}
