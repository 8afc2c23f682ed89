/** Builds the guard's parts, and brings a turn that stops at a breakpoint into view. */
import * as vscode from 'vscode';
import { turnId } from '../../app/captures';
import type { Connection } from '../connection/connection';
import { command, notify } from '../notify';
import type { CapturePanels } from '../timeline/capture-panels';
import type { UserChoices } from '../user-choices';
import type { Analyses } from '../worker/analysis';
import { GuardOffer } from './offer';
import { showGuardStatus } from './status';
import { GuardSwitch } from './switch';

interface GuardServices {
  storage: string;
  connection: Connection;
  analyses: Analyses;
  choices: UserChoices;
  panels: CapturePanels;
}

export function registerGuard(services: GuardServices): vscode.Disposable {
  const { storage, connection, analyses, choices, panels } = services;
  const guard = new GuardSwitch(connection, choices);
  let oldest: string | undefined;

  function showOldest(preserveFocus: boolean): void {
    if (connection.proxy && oldest)
      panels.show(connection.proxy.out, { turn: turnId(oldest) }, preserveFocus);
    else notify('info', 'No call waits for you.');
  }

  /** The focus stays where it is, since keys that were meant for the agent must not decide. */
  function announce(): void {
    const { proxy } = connection;
    if (proxy?.breakpoints[0] === oldest) return;
    oldest = proxy?.breakpoints[0];
    if (oldest !== undefined) showOldest(true);
  }

  return vscode.Disposable.from(
    guard,
    new GuardOffer(storage, connection, analyses, guard),
    showGuardStatus(connection),
    connection.onDidChange(announce),
    command('setGuard', () => guard.pick()),
    command('showBreakpoint', () => showOldest(false)),
  );
}
