/** Compresses captures and holds them to the budget, in the background of every window. */
import { join } from 'node:path';
import * as vscode from 'vscode';
import {
  describeUnused,
  abandonTurns,
  pruneCopies,
  isSameTurn,
  tidyCapture,
  tidyRoot,
} from '../../app/captures';
import { errorMessage } from '../../base/failure';
import { HEARTBEAT_MS } from '../../base/limits';
import type { Connection } from '../connection/connection';
import { ActionableError, notify, openSetting, runCommand, type Actions } from '../notify';
import { capturesBudgetBytes, capturesRoot } from '../settings';
import type { TaskBoard } from '../tasks/task-board';
import { fileTabs, followCompressedTurns } from './turn-tabs';
import { REMOVE_UNUSED } from './unused-text';

/** A turn is mostly looked at soon after it ends, and is quicker to read while it is plain. */
const COMPRESS_AFTER_MS = 10 * 60_000;
const ROUND_MS = 5 * 60_000;
const TICK_MS = 1000;
/** A round is followed by a rest of this many times its length, however fast turns come. */
const REST_FACTOR = 20;
const MAX_REST_MS = 60_000;

export class Housekeeping implements vscode.Disposable {
  private readonly subscriptions: vscode.Disposable[];
  private timer?: NodeJS.Timeout;
  private disposed = false;
  private dueAt = 0;
  private restUntil = 0;
  private live?: string;
  /** Captures whose proxy has ended, and whose turns need not wait. */
  private readonly ended: string[] = [];
  /** Each kind of trouble is reported when it begins, and not at every round. */
  private readonly told = new Set<string>();

  constructor(
    private readonly storage: string,
    private readonly connection: Connection,
    private readonly tasks: TaskBoard,
    private readonly onChange: () => void,
  ) {
    this.subscriptions = [
      connection.onTurnEnded(() => (this.dueAt = 0)),
      connection.onDidChange(() => {
        // A run's folder may be the user's own, and the run still reads it after its proxy has ended.
        if (connection.proxy?.agent !== undefined) return;
        if (this.live !== undefined && this.live !== connection.proxy?.out) this.captureEnded(this.live);
        this.live = connection.proxy?.out;
        this.dueAt = 0;
      }),
      vscode.workspace.onDidChangeConfiguration((change) => {
        if (!change.affectsConfiguration('tokenscope.captures')) return;
        this.told.clear();
        this.dueAt = 0;
      }),
    ];
    const inUse = fileTabs().map(({ file }) => file);
    // What cannot be removed now is tried again at the next start.
    pruneCopies(join(storage, 'copies'), inUse).catch(() => undefined);
    this.schedule();
  }

  dispose(): void {
    this.disposed = true;
    clearTimeout(this.timer);
    for (const subscription of this.subscriptions) subscription.dispose();
  }

  private captureEnded(folder: string): void {
    this.ended.push(folder);
    // A recorder that still lives touches its turn meanwhile. If this fails, readers give up by themselves, later.
    const endedAt = Date.now();
    setTimeout(() => void abandonTurns(folder, endedAt).catch(() => undefined), 2 * HEARTBEAT_MS);
  }

  private schedule(): void {
    if (!this.disposed) this.timer = setTimeout(() => void this.tick(), TICK_MS);
  }

  private async tick(): Promise<void> {
    await followCompressedTurns().catch(() => undefined);
    const started = Date.now();
    if (started >= Math.max(this.dueAt, this.restUntil)) {
      this.dueAt = started + ROUND_MS;
      await this.round().catch((error: unknown) => {
        const actions = error instanceof ActionableError ? error.actions : {};
        this.tell('problem', `Captures could not be tidied. ${errorMessage(error)}`, actions);
      });
      this.restUntil = Date.now() + Math.min(MAX_REST_MS, (Date.now() - started) * REST_FACTOR);
    }
    this.schedule();
  }

  private async round(): Promise<void> {
    const busy = (file: string): boolean => this.disposed || this.isInUse(file);
    const live = (await this.connection.find().catch(() => null))?.out;
    for (const folder of this.ended.splice(0))
      await tidyCapture(folder, { olderThanMs: 0, busy, share: 'plain' });
    const options = { olderThanMs: COMPRESS_AFTER_MS, budgetBytes: capturesBudgetBytes(), busy, live };
    const { removed, overBudget, unusedBytes, problems } = await tidyRoot(capturesRoot(this.storage), {
      ...options,
      share: 'plain',
    });
    if (removed.length > 0) this.onChange();
    this.tell('budget', overBudget, { 'Raise the Budget': openSetting('captures.budgetMegabytes') });
    if (unusedBytes === 0) this.tell('unused', null);
    else if (removed.length > 0)
      this.tell('unused', `${describeUnused(unusedBytes)} It takes room from the disk budget.`, {
        [REMOVE_UNUSED]: runCommand('removeUnusedText'),
      });
    this.tell('problem', problems[0] ?? null);
  }

  private isInUse(file: string): boolean {
    const running = this.tasks.list().filter(({ state }) => state.phase === 'running');
    const used = [...fileTabs(), ...running.map(({ target }) => target)];
    return used.some((other) => isSameTurn(other.file, file));
  }

  private tell(kind: string, message: string | null, actions?: Actions): void {
    if (message === null) this.told.delete(kind);
    else if (!this.told.has(kind) && !this.disposed) {
      this.told.add(kind);
      notify('warning', message, actions);
    }
  }
}
