/** Touches an open turn's file, so that a reader can tell a silent server from a recorder that was killed. */
import { utimes } from 'node:fs/promises';
import { asObject } from '../../base/json';
import { HEARTBEAT_MS, RECORDER_GONE_MS } from '../../base/limits';
import type { TraceFile } from './trace-file';

/** Gives a function that ends it. The touch also finds a file that was removed, as writing to one never fails. */
export function startHeartbeat(file: TraceFile, onProblem: (message: string) => void): () => Promise<void> {
  let gone = false;
  const beat = async (): Promise<void> => {
    if (file.path === undefined) return;
    // After a full disk the turn will get no end, and the user needs to delete it now.
    const time = new Date(Date.now() - (file.failed ? RECORDER_GONE_MS + HEARTBEAT_MS : 0));
    try {
      await utimes(file.path, time, time);
    } catch (error) {
      if (gone || asObject(error)?.code !== 'ENOENT') return;
      gone = true;
      onProblem(
        `${file.path} was removed while its turn was being recorded. Later turns are recorded as usual.`,
      );
    }
  };
  const timer = setInterval(() => void beat(), HEARTBEAT_MS).unref();
  return () => {
    clearInterval(timer);
    return beat();
  };
}
