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
  /** Gives the thread, in place of a new one. */
  spare?: SpareThread;
}

export function startWorker(script: string, workerData: unknown): Worker {
  return new Worker(script, { workerData, resourceLimits: { maxOldGenerationSizeMb: HEAP_LIMIT_MB } });
}

function startJobWorker(dist: string): Worker {
  return startWorker(join(dist, 'job-worker.js'), undefined);
}

/** A thread that has loaded before its job comes. On a busy machine, loading can take all of an agent's pause. */
export class SpareThread {
  private worker?: Worker;
  private closed = false;

  constructor(private readonly dist = __dirname) {
    this.refill();
  }

  take(): Worker | undefined {
    const { worker } = this;
    this.worker = undefined;
    worker?.ref();
    return worker;
  }

  refill(): void {
    if (this.worker || this.closed) return;
    const worker = (this.worker = startJobWorker(this.dist));
    // The job then starts a thread of its own, and reports what is wrong.
    const drop = (): void => {
      if (this.worker === worker) this.worker = undefined;
    };
    worker.on('error', drop).on('exit', drop).unref();
  }

  async close(): Promise<void> {
    this.closed = true;
    await this.take()?.terminate();
  }
}

/** Runs one of `JOBS` in a thread of its own. What it throws arrives as a `Failure` with the same code. */
export async function runJob<Name extends JobName>(
  name: Name,
  input: JobInput<Name>,
  { signal, onProgress, graceMs = GRACE_MS, dist = __dirname, spare }: JobOptions,
): Promise<JobOutput<Name>> {
  signal.throwIfAborted();
  const worker = spare?.take() ?? startJobWorker(dist);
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
      worker.postMessage({ name, input });
    });
  } finally {
    signal.removeEventListener('abort', cancel);
    clearTimeout(deadline);
    void worker.terminate();
    spare?.refill();
  }
}
