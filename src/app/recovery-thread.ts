/** Runs one recovery in a thread of its own, so that analysis never holds up the agent's bytes. */
import { join } from 'node:path';
import { Worker } from 'node:worker_threads';
import { asObject, asString } from '../base/json';
import type { RecoveryJob } from '../proxy/background/completer';

/** An aborted thread hangs up and frees the file's lock by itself. This ends one that is stuck. */
const GRACE_MS = 5000;

export function recoverInThread(job: RecoveryJob, signal: AbortSignal): Promise<string> {
  return new Promise((resolve, reject) => {
    const worker = new Worker(join(__dirname, 'recovery-worker.js'), { workerData: job });
    let outcome: unknown;
    let timer: NodeJS.Timeout | undefined;
    const abort = (): void => {
      worker.postMessage('abort');
      timer = setTimeout(() => void worker.terminate(), GRACE_MS);
    };
    signal.addEventListener('abort', abort);
    worker.on('message', (message: unknown) => {
      outcome = message;
      void worker.terminate();
    });
    worker.on('error', (error) => (outcome = { error: error.message }));
    worker.on('exit', () => {
      clearTimeout(timer);
      signal.removeEventListener('abort', abort);
      const summary = asString(asObject(outcome)?.summary);
      if (summary !== undefined) resolve(summary);
      else reject(new Error(asString(asObject(outcome)?.error) ?? 'The recovery ended early.'));
    });
  });
}
