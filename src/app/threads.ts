/** The one way to start a worker. It keeps the editor and the proxy free, and requests clear of `http.proxy`. */
import { join } from 'node:path';
import { Worker } from 'node:worker_threads';
import { errorMessage, Failure } from '../base/failure';
import type { Control } from './experiments/experiment';
import type { FromJob, JobInput, JobName, JobOutput } from './jobs';

/** Past this the worker ends alone; with no limit it would take the whole process with it. */
const HEAP_LIMIT_MB = 2048;
/** Long enough to hang up, end a trace and release its lock. */
const GRACE_MS = 5000;

export interface JobOptions extends Control {
  /** How long a cancelled job may take to stop. A job that writes nothing needs none. */
  graceMs?: number;
  /** The folder of the bundles. */
  dist?: string;
}

export function startWorker(script: string, workerData: unknown): Worker {
  return new Worker(script, { workerData, resourceLimits: { maxOldGenerationSizeMb: HEAP_LIMIT_MB } });
}

/** Runs one of `JOBS` in a thread of its own. What it throws arrives as a `Failure` with the same code. */
export async function runJob<Name extends JobName>(
  name: Name,
  input: JobInput<Name>,
  { signal, onProgress, graceMs = GRACE_MS, dist = __dirname }: JobOptions,
): Promise<JobOutput<Name>> {
  signal.throwIfAborted();
  const worker = startWorker(join(dist, 'job-worker.js'), { name, input });
  let deadline: NodeJS.Timeout | undefined;
  const cancel = (): void => {
    worker.postMessage('cancel');
    deadline = setTimeout(() => void worker.terminate(), graceMs);
  };
  signal.addEventListener('abort', cancel);
  try {
    return await new Promise((resolve, reject) => {
      worker.on('message', (message: FromJob) => {
        if (message.type === 'progress') onProgress?.(message.message, message.fraction);
        else if (message.type === 'done') resolve(message.output as JobOutput<Name>);
        else reject(new Failure(message.code, message.message));
      });
      worker.on('error', (cause) => reject(new Failure('internal', errorMessage(cause), { cause })));
      worker.on('exit', (code) =>
        reject(new Failure('internal', `The task ended early, with code ${code}.`)),
      );
    });
  } finally {
    signal.removeEventListener('abort', cancel);
    clearTimeout(deadline);
    void worker.terminate();
  }
}
