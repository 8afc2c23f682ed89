/** Keeps the proxy's guard in step with `tokenscope.proxy.guard` and with the findings that the user has hidden. */
import * as vscode from 'vscode';
import { GUARD_MODES, type GuardMode } from '../../trace/guard-records';
import type { Connection } from '../connection/connection';
import { reportErrors } from '../notify';
import { choose, guardMode } from '../settings';
import type { UserChoices } from '../user-choices';

const MODES: Record<GuardMode, { label: string; detail: string }> = {
  off: { label: 'Off', detail: 'Replies reach your agent as the server sends them.' },
  mend: { label: 'Mend', detail: 'Check each call, and mend a bad reply before your agent sees it.' },
  ask: { label: 'Ask', detail: 'Also stop a faulty call on the timeline, for you to decide.' },
};

export class GuardSwitch implements vscode.Disposable {
  private readonly subscriptions: vscode.Disposable;
  /** The process ID of the proxy that this window saw last. */
  private seen?: number;
  /** One at a time, so that the last choice is the one that stands. */
  private sending: Promise<void> = Promise.resolve();

  constructor(
    private readonly connection: Connection,
    private readonly choices: UserChoices,
  ) {
    this.subscriptions = vscode.Disposable.from(
      connection.onDidChange(() => this.greet()),
      choices.onDidChange(() => this.send(() => this.modeInForce())),
      vscode.workspace.onDidChangeConfiguration((change) => {
        if (change.affectsConfiguration('tokenscope.proxy.guard')) this.send(guardMode);
      }),
    );
  }

  /** The command "Set the Guard…". */
  async pick(): Promise<void> {
    const now = this.connection.proxy?.guard ?? guardMode();
    const items = GUARD_MODES.map((mode) => ({
      mode,
      ...MODES[mode],
      description: mode === now ? 'current' : undefined,
    }));
    const picked = await vscode.window.showQuickPick(items, { title: 'The guard', ignoreFocusOut: true });
    if (picked) await this.set(picked.mode);
  }

  async set(mode: GuardMode): Promise<void> {
    // The setting may say this already, of a proxy that was started by hand.
    if (mode === guardMode()) this.send(guardMode);
    await choose('proxy.guard', mode);
  }

  dispose(): void {
    this.subscriptions.dispose();
  }

  /** Merely opening a window never switches off a guard that `proxy --guard` started. */
  private greet(): void {
    const pid = this.connection.proxy?.pid;
    if (pid === this.seen) return;
    this.seen = pid;
    this.send(() => (guardMode() === 'off' ? undefined : guardMode()));
  }

  private modeInForce(): GuardMode | undefined {
    const mode = this.connection.proxy?.guard;
    return mode === 'off' ? undefined : mode;
  }

  private send(wanted: () => GuardMode | undefined): void {
    this.sending = this.sending.then(() =>
      reportErrors(async () => {
        const { proxy } = this.connection;
        const mode = proxy && wanted();
        if (proxy && mode)
          await this.connection.setGuard({ mode, analysis: this.choices.optionsFor(proxy.out) });
      }),
    );
  }
}
