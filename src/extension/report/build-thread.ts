import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import { HEAP_LIMIT_MB } from '../worker/watched-worker';
import type { BuiltReport, ReportJob } from './protocol';

/** Gives `null` if cancelled. The thread is ended outright, since a slow pattern never yields. */
export async function buildInThread(
  script: string,
  job: ReportJob,
  signal: AbortSignal,
): Promise<BuiltReport | null> {
  const worker = new Worker(script, {
    workerData: job,
    resourceLimits: { maxOldGenerationSizeMb: HEAP_LIMIT_MB },
  });
  try {
    const [built] = (await once(worker, 'message', { signal })) as [BuiltReport];
    return built;
  } catch (error) {
    if (signal.aborted) return null;
    throw error;
  } finally {
    worker.on('error', () => undefined);
    void worker.terminate();
  }
}
