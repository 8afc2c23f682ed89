/** Recovers the withheld tokens of finished turns, one at a time, and only while the agent is not asking. */
import type { Upstream } from '../../backends/client';
import { errorMessage } from '../../base/failure';

export interface RecoveryJob {
  file: string;
  /** With the agent's credentials, which stay in memory. */
  upstream: Upstream;
}

export interface Completion {
  /** Gives a sentence on how it went. It must hang up on the server as soon as `signal` fires. */
  recover(job: RecoveryJob, signal: AbortSignal): Promise<string>;
  onDone(file: string, message: string): void;
  /** How long the agent must have been quiet. */
  quietMs?: number;
}

/** An agent often asks again as soon as its tool has run, and should then find its cache as it left it. */
const QUIET_MS = 1000;

export class Completer {
  /** Oldest first, so that the server's cache ends up at the turn from which the agent goes on. */
  private readonly queue: RecoveryJob[] = [];
  private agentRequests = 0;
  private timer?: NodeJS.Timeout;
  private running?: { abort: AbortController; over: Promise<void> };
  private stopped = false;

  constructor(private readonly completion: Completion) {}

  add(job: RecoveryJob): void {
    this.queue.push(job);
    this.schedule();
  }

  /** Whether the turn waits for its recovery, or is in it. */
  has(file: string): boolean {
    return this.queue.some((job) => job.file === file);
  }

  requestBegan(): void {
    this.agentRequests++;
    clearTimeout(this.timer);
    this.running?.abort.abort();
  }

  requestEnded(): void {
    this.agentRequests--;
    this.schedule();
  }

  async stop(): Promise<void> {
    this.stopped = true;
    clearTimeout(this.timer);
    this.running?.abort.abort();
    await this.running?.over;
  }

  private schedule(delayMs = this.completion.quietMs ?? QUIET_MS): void {
    clearTimeout(this.timer);
    const [job] = this.queue;
    if (job === undefined || this.stopped || this.running || this.agentRequests > 0) return;
    this.timer = setTimeout(() => {
      const abort = new AbortController();
      const over = this.run(job, abort.signal).then(() => {
        this.running = undefined;
        this.schedule(abort.signal.aborted ? undefined : 0);
      });
      this.running = { abort, over };
    }, delayMs);
  }

  private async run(job: RecoveryJob, signal: AbortSignal): Promise<void> {
    let message: string;
    try {
      message = await this.completion.recover(job, signal);
    } catch (error) {
      if (signal.aborted) return;
      message = `Nothing was recovered. ${errorMessage(error)}`;
    }
    this.queue.shift();
    this.completion.onDone(job.file, message);
  }
}
