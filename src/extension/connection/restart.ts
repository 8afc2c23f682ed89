/** Restarts the proxy for a setting that it reads only when it starts, and cuts no request off. */
import { setTimeout as sleep } from 'node:timers/promises';
import * as vscode from 'vscode';
import { notify } from '../notify';
import { withCancel } from '../progress';
import { choose } from '../settings';
import type { CapturePanels } from '../timeline/capture-panels';
import type { Connection } from './connection';

/** An agent in a loop asks again as soon as a tool has run, and would find the port closed. */
const QUIET_MS = 2000;

export class Restarts {
  /** While this window changes a setting itself, the change needs no offer. */
  private accepted = false;

  constructor(
    private readonly connection: Connection,
    private readonly panels: CapturePanels,
  ) {}

  offer(reason = 'The setting applies when the proxy starts.'): void {
    const { proxy } = this.connection;
    if (this.accepted || proxy === null || proxy.agent !== undefined || !vscode.window.state.focused) return;
    notify('info', `${reason} A restart begins a new capture.`, {
      'Restart the Proxy': () => this.restart(),
    });
  }

  async withTranslation(): Promise<void> {
    this.accepted = true;
    try {
      await choose('proxy.translate', true);
      await this.restart();
    } finally {
      this.accepted = false;
    }
  }

  private async restart(): Promise<void> {
    if (this.connection.proxy?.agent !== undefined) {
      notify('info', 'A run keeps its proxy, so the setting applies when you next use Start Agent.');
      return;
    }
    const isIdle = await withCancel('The proxy restarts when your agent is idle', (signal) =>
      this.idle(signal),
    );
    const running = this.connection.proxy;
    if (isIdle === undefined || running === null) return;
    const { upstream, paused, set } = running;
    const proxy = await this.connection.start(upstream);
    if (set) await this.connection.setFields(set);
    if (paused) await this.connection.pause(true);
    this.panels.show(proxy.out, { turn: null });
  }

  private async idle(signal: AbortSignal): Promise<true> {
    let activity = 0;
    const listeners = [this.connection.onAgentRequest, this.connection.onTurnEnded].map((event) =>
      event(() => activity++),
    );
    try {
      for (;;) {
        const before = activity;
        await sleep(QUIET_MS, undefined, { signal });
        const running = await this.connection.find();
        if (running === null || (running.activeTurns === 0 && activity === before)) return true;
      }
    } finally {
      for (const listener of listeners) listener.dispose();
    }
  }
}
