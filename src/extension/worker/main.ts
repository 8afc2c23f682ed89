/** The entry of dist/worker.js. All reading and analysis happens here, off the extension host's thread. */
import { parentPort, workerData } from 'node:worker_threads';
import { errorMessage } from '../../trace/json';
import { Transcript } from '../../transcript/transcript';
import { Follower } from './follower';
import { HEARTBEAT_MS, type FromWorker, type ToWorker, type WorkerOptions } from './protocol';

function post(message: FromWorker): void {
  parentPort?.postMessage(message);
}

function open(path: string): Transcript | null {
  try {
    return Transcript.open(path);
  } catch (error) {
    post({ type: 'unreadable', message: errorMessage(error) });
    return null;
  }
}

setInterval(() => post({ type: 'alive' }), HEARTBEAT_MS);

const transcript = open((workerData as WorkerOptions).path);
if (transcript !== null) {
  const follower = new Follower(transcript, post);
  parentPort?.on('message', (message: ToWorker) => follower.handle(message));
  follower.start();
}
