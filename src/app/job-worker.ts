/** The entry of dist/job-worker.js, which does one job. The first message names it, and any other cancels it. */
import { parentPort } from 'node:worker_threads';
import { errorMessage, Failure } from '../base/failure';
import { JOBS, type FromJob, type JobName } from './jobs';

const post = (message: FromJob): void => parentPort?.postMessage(message);

async function perform({ name, input }: { name: JobName; input: never }): Promise<void> {
  const abort = new AbortController();
  parentPort?.on('message', () => abort.abort());
  try {
    const output = await JOBS[name](input, {
      signal: abort.signal,
      onProgress: (message, fraction) => post({ type: 'progress', message, fraction }),
    });
    post({ type: 'done', output });
  } catch (error) {
    const code = error instanceof Failure ? error.code : 'internal';
    post({ type: 'failed', code, message: errorMessage(error) });
  }
}

parentPort?.once('message', (job: Parameters<typeof perform>[0]) => void perform(job));
