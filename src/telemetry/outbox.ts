/** Turns that wait to be sent. It holds only their IDs, and only so many, and whoever adds one never waits. */
import { errorMessage } from '../base/failure';
import type { TurnId } from '../view/turn-source';

export const MAX_WAITING = 10_000;
/** Turns that end within this time go together. */
const GATHER_MS = 2000;

export class Outbox {
  private readonly waiting: TurnId[] = [];
  private timer?: NodeJS.Timeout;
  private sending?: Promise<void>;
  private closed = false;
  /** An outage is told once, not for each turn. */
  private failing = false;

  constructor(
    private readonly send: (ids: TurnId[]) => Promise<void>,
    private readonly onProblem: (message: string) => void,
  ) {}

  add(id: TurnId): void {
    if (this.waiting.length < MAX_WAITING) this.waiting.push(id);
    else this.fail('Too many turns are waiting for the telemetry receiver, so the newest are not sent.');
    this.schedule();
  }

  /** Gives what is waiting one try. */
  async close(): Promise<void> {
    this.closed = true;
    clearTimeout(this.timer);
    await this.sending;
    if (this.waiting.length > 0) await this.sendWaiting();
  }

  private schedule(): void {
    if (this.closed || this.timer || this.waiting.length === 0) return;
    this.timer = setTimeout(() => {
      this.sending = this.sendWaiting().then(() => {
        this.timer = undefined;
        this.schedule();
      });
    }, GATHER_MS);
  }

  private async sendWaiting(): Promise<void> {
    try {
      await this.send(this.waiting.splice(0));
      this.failing = false;
    } catch (error) {
      this.fail(errorMessage(error));
    }
  }

  private fail(message: string): void {
    if (!this.failing) this.onProblem(message);
    this.failing = true;
  }
}
