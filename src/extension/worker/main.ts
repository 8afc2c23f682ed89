/** The entry of dist/worker.js. It reads and analyses one transcript, off the extension host's thread. */
import { parentPort, workerData } from 'node:worker_threads';
import type { AnalysisOptions } from '../../turn/options';
import { decodeOrFail } from '../../base/decode';
import { errorMessage } from '../../base/failure';
import { Transcript } from '../../app/transcripts';
import { Follower, SLICE_MS } from './follower';
import { HEARTBEAT_MS, TO_WORKER, type FromWorker, type WorkerOptions } from './protocol';
import { statSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';

const RECHECK_MS = 2000;

const POLL_MS = 500;
/** Each try reads from the start, so a large file is tried less often. */
const REST_FACTOR = 10;

/** Watches a path that could not be read. A server's log has no turn until the model has loaded and replied. */
async function awaitTurns(path: string, analysis?: AnalysisOptions): Promise<void> {
  let tried: string | undefined;
  for (;;) {
    const started = performance.now();
    try {
      const { ino, size, ctimeMs } = statSync(path);
      const version = `${ino} ${size} ${ctimeMs}`;
      const changed = version !== tried;
      tried = version;
      if (changed && Transcript.open(path, { follow: false, analysis }).turnCount > 0) return;
    } catch {
      // The user has been told why it cannot be read.
    }
    await sleep(Math.max(POLL_MS, (performance.now() - started) * REST_FACTOR));
  }
}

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
  parentPort?.on('message', (sent: unknown) => {
    const message = decodeOrFail(TO_WORKER, sent);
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
