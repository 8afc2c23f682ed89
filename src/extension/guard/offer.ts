/** Offers the guard, once, at the first fault of a live capture that it could have mended. */
import * as vscode from 'vscode';
import type { Connection } from '../connection/connection';
import { isFirstTime } from '../first-time';
import { notify } from '../notify';
import { hasChosen } from '../settings';
import type { Analyses, Lease } from '../worker/analysis';
import type { GuardSwitch } from './switch';

export class GuardOffer implements vscode.Disposable {
  private readonly subscription: vscode.Disposable;
  private live: Lease | null = null;
  private settled = false;

  constructor(
    private readonly storage: string,
    private readonly connection: Connection,
    private readonly analyses: Analyses,
    private readonly guard: GuardSwitch,
  ) {
    this.subscription = connection.onDidChange(() => this.follow());
  }

  dispose(): void {
    this.subscription.dispose();
    this.live?.dispose();
  }

  private follow(): void {
    const { proxy } = this.connection;
    const previous = this.live;
    this.live = proxy && this.analyses.lease(proxy.out, { changed: () => void this.consider() });
    previous?.dispose();
  }

  private async consider(): Promise<void> {
    if (this.settled || this.connection.proxy?.guard !== 'off' || hasChosen('proxy.guard')) return;
    if (!this.live?.analysis.turns?.some(({ summary }) => summary?.isMendable)) return;
    this.settled = true;
    if (!(await isFirstTime(this.storage, 'offered-guard'))) return;
    notify(
      'info',
      'Your agent has just got a faulty reply. The guard can mend such a fault before the agent sees it, using only what the model writes. It needs no restart.',
      {
        'Mend Faults': () => this.guard.set('mend'),
        'Ask Me Each Time': () => this.guard.set('ask'),
        'No, Thanks': () => undefined,
      },
    );
  }
}
