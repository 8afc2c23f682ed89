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
  /** Brings the server's cache back to the end of this turn. */
  restore?(job: RecoveryJob, signal: AbortSignal): Promise<unknown>;
  onDone(file: string, message: string): void;
  /** How long the agent must have been quiet. */
  quietMs?: number;
}

/** An agent often asks again as soon as its tool has run, and should then find its cache as it left it. */
const QUIET_MS = 1000;
/** Asking about any turn but the newest rewinds that cache, so it takes a quiet this many times as long. */
const QUIETS_BEFORE_REWIND = 30;

interface QuietJob {
  /** How long after the agent's last reply it may start. */
  quietMs: number;
  run(signal: AbortSignal): Promise<void>;
}

export class Completer {
  /** Oldest first. */
  private readonly queue: RecoveryJob[] = [];
  /** The turn from which the agent goes on. */
  private newest?: RecoveryJob;
  /** The server's cache is at an older turn than that. */
  private rewound = false;
  private agentRequests = 0;
  private quietSince = performance.now();
  private timer?: NodeJS.Timeout;
  private running?: { abort: AbortController; over: Promise<void> };
  private stopped = false;

  constructor(private readonly completion: Completion) {}

  add(job: RecoveryJob): void {
    this.queue.push(job);
    this.newest = job;
    this.schedule();
  }

  /** Whether the turn waits for its recovery, or is in it. */
  has(file: string): boolean {
    return this.queue.some((job) => job.file === file);
  }

  requestBegan(): void {
    this.agentRequests++;
    this.rewound = false;
    clearTimeout(this.timer);
    this.running?.abort.abort();
  }

  requestEnded(): void {
    this.quietSince = performance.now();
    this.recordingEnded();
  }

  /** The agent's pause began before this, while the recorder was still asking the server. */
  recordingEnded(): void {
    this.agentRequests--;
    this.schedule();
  }

  async stop(): Promise<void> {
    this.stopped = true;
    clearTimeout(this.timer);
    this.running?.abort.abort();
    await this.running?.over;
  }

  private schedule(): void {
    clearTimeout(this.timer);
    const step = this.nextStep();
    if (step === undefined || this.stopped || this.running || this.agentRequests > 0) return;
    this.timer = setTimeout(
      () => {
        const abort = new AbortController();
        const over = step.run(abort.signal).then(() => {
          this.running = undefined;
          this.schedule();
        });
        this.running = { abort, over };
      },
      Math.max(0, this.quietSince + step.quietMs - performance.now()),
    );
  }

  /** The newest turn, then the others in order, so that the cache is rewound once and grows back. */
  private nextStep(): QuietJob | undefined {
    const { newest, queue, rewound } = this;
    const { quietMs = QUIET_MS } = this.completion;
    if (newest === undefined) return undefined;
    if (queue.at(-1) === newest) return { quietMs, run: (signal) => this.recover(newest, signal) };
    const [oldest] = queue;
    if (oldest === undefined)
      return rewound ? { quietMs: 0, run: (signal) => this.restore(newest, signal) } : undefined;
    const beforeOldest = rewound ? 0 : quietMs * QUIETS_BEFORE_REWIND;
    return { quietMs: beforeOldest, run: (signal) => this.recover(oldest, signal) };
  }

  private async recover(job: RecoveryJob, signal: AbortSignal): Promise<void> {
    this.rewound = job !== this.newest;
    let message: string;
    try {
      message = await this.completion.recover(job, signal);
    } catch (error) {
      if (signal.aborted) return;
      message = `Nothing was recovered. ${errorMessage(error)}`;
    }
    this.queue.splice(this.queue.indexOf(job), 1);
    this.completion.onDone(job.file, message);
  }

  private async restore(job: RecoveryJob, signal: AbortSignal): Promise<void> {
    this.rewound = false;
    // If this fails, the agent's next request does the same work.
    await this.completion.restore?.(job, signal).catch(() => undefined);
  }
}
