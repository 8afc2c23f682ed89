/** The entry of dist/worker.js. It reads and analyses one transcript, off the extension host's thread. */
import { parentPort, workerData } from 'node:worker_threads';
import type { AnalysisOptions } from '../../turn/options';
import { errorMessage } from '../../base/failure';
import { Transcript } from '../../storage/reading/transcript';
import { awaitTurns } from './await-turns';
import { Follower, SLICE_MS } from './follower';
import { HEARTBEAT_MS, type FromWorker, type ToWorker, type WorkerOptions } from './protocol';

const RECHECK_MS = 2000;

function post(message: FromWorker): void {
  parentPort?.postMessage(message);
}

function open(path: string, analysis?: AnalysisOptions): Transcript | null {
  try {
    return Transcript.open(path, { analysis, sliceMs: SLICE_MS });
  } catch (error) {
    post({ type: 'unreadable', message: errorMessage(error) });
    return null;
  }
}

function follow(path: string, analysis?: AnalysisOptions): void {
  const transcript = open(path, analysis);
  if (transcript === null) return;
  const follower = new Follower(transcript, post);
  parentPort?.on('message', (message: ToWorker) => {
    if (message.type !== 'reread') return follower.handle(message);
    const reread = open(path, message.analysis);
    if (reread !== null) follower.replace(reread);
  });
  follower.start();
  // A fresh file may yet grow into a transcript. Only once it is quiet is it known not to be one.
  const recheck = setInterval(() => {
    const { turnCount, problem } = follower.transcript;
    if (turnCount === 0 && problem !== null) post({ type: 'unreadable', message: problem });
    if (turnCount > 0 || problem !== null) clearInterval(recheck);
  }, RECHECK_MS);
}

const { path, analysis, awaited } = workerData as WorkerOptions;
setInterval(() => post({ type: 'alive' }), HEARTBEAT_MS);
if (awaited) void awaitTurns(path, analysis).then(() => post({ type: 'readable' }));
else follow(path, analysis);
