/** The thread that `recoverInThread` starts. Any message from the proxy aborts it. */
import { parentPort, workerData } from 'node:worker_threads';
import { recoverTurn } from '../experiments/tasks';
import { errorMessage } from '../base/failure';
import type { RecoveryJob } from '../proxy/background/completer';

const { file, upstream } = workerData as RecoveryJob;
const abort = new AbortController();
parentPort?.on('message', () => abort.abort());

recoverTurn(file, { upstream, signal: abort.signal }).then(
  ({ summary }) => parentPort?.postMessage({ summary }),
  (error: unknown) => parentPort?.postMessage({ error: errorMessage(error) }),
);
