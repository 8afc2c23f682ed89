/** Runs one job in a thread of its own. That keeps the host free, and its requests clear of `http.proxy`. */
import { Worker } from 'node:worker_threads';
import type { Work } from '../../experiments/work';
import type { WorkerOptions } from '../worker/protocol';
import { HEAP_LIMIT_MB } from '../worker/watched-worker';
import type { FromTask, TaskOptions, TaskResult } from './protocol';

/** A cancelled job gets this long to release its lock. */
const GRACE_MS = 5000;

export async function runInThread(
  script: string,
  task: TaskOptions,
  control: Omit<Work, 'upstream'>,
): Promise<TaskResult> {
  control.signal.throwIfAborted();
  const worker = new Worker(script, {
    workerData: { task } satisfies WorkerOptions,
    resourceLimits: { maxOldGenerationSizeMb: HEAP_LIMIT_MB },
  });
  let deadline: NodeJS.Timeout | undefined;
  const cancel = (): void => {
    worker.postMessage('cancel');
    deadline = setTimeout(() => void worker.terminate(), GRACE_MS);
  };
  control.signal.addEventListener('abort', cancel);
  try {
    return await new Promise((resolve, reject) => {
      worker.on('message', (message: FromTask) => {
        if (message.type === 'progress') control.onProgress?.(message.message, message.fraction);
        else if (message.type === 'done') resolve(message.result);
        else reject(new Error(message.message));
      });
      worker.on('error', reject);
      worker.on('exit', (code) => reject(new Error(`The task ended early, with code ${code}.`)));
    });
  } finally {
    control.signal.removeEventListener('abort', cancel);
    clearTimeout(deadline);
    void worker.terminate();
  }
}
