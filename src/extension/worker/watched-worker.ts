/** A worker thread with a watchdog, which ends it when it falls silent or crashes. */
import type { Worker } from 'node:worker_threads';
import { startWorker } from '../../app/threads';
import { decode } from '../../base/decode';
import { errorMessage } from '../../base/failure';
import { FROM_WORKER, HEARTBEAT_MS, type FromWorker, type ToWorker, type WorkerOptions } from './protocol';

export interface WorkerSetup {
  script: string;
  timeoutSeconds(): number;
}

export interface WorkerEvents {
  message(message: FromWorker): void;
  /** The reason completes "The analysis …". */
  lost(reason: string): void;
}

export class WatchedWorker {
  private readonly worker: Worker;
  private readonly watchdog: NodeJS.Timeout;
  /** Counted in beats, not read from the clock, so that a laptop's sleep is not taken for a hang. */
  private missedBeats = 0;
  private ended = false;

  constructor(
    setup: WorkerSetup,
    options: WorkerOptions,
    private readonly events: WorkerEvents,
  ) {
    this.worker = startWorker(setup.script, options);
    this.worker.on('message', (sent: unknown) => {
      this.missedBeats = 0;
      const message = decode(FROM_WORKER, sent);
      if (message === undefined) this.lose('sent a message that cannot be read');
      else if (!this.ended) events.message(message);
    });
    this.worker.on('error', (error) => this.lose(`failed (${errorMessage(error)})`));
    this.worker.on('exit', (code) => this.lose(`ended with code ${code}`));
    this.watchdog = setInterval(() => {
      const seconds = setup.timeoutSeconds();
      if (++this.missedBeats * HEARTBEAT_MS > seconds * 1000) this.lose(`was stuck for ${seconds} s`);
    }, HEARTBEAT_MS);
  }

  post(message: ToWorker): void {
    this.worker.postMessage(message);
  }

  end(): void {
    this.ended = true;
    clearInterval(this.watchdog);
    void this.worker.terminate();
  }

  private lose(reason: string): void {
    if (this.ended) return;
    this.end();
    this.events.lost(reason);
  }
}
