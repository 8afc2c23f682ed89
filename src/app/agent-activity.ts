import { dirname } from 'node:path';
import { isBeingRecorded } from '../storage/captures/inspect';
import { storedTurns } from '../storage/captures/listing';
import { isRecordedTurn } from '../storage/captures/names';

/** An agent asks again as soon as its tool has run. */
const QUIET_MS = 1000;

/** Whether an agent is being recorded into that folder, whichever process does it. */
export function captureActivity(folder: string): () => Promise<boolean> {
  let lastSeen = 0;
  return async () => {
    const newest = (await storedTurns(folder).catch(() => [])).slice(-8);
    for (const turn of newest) if (await isBeingRecorded(turn)) lastSeen = Date.now();
    return Date.now() - lastSeen < QUIET_MS;
  };
}

/** Nothing for a turn that is not in a capture. */
export function agentActivity(file: string): (() => Promise<boolean>) | undefined {
  return isRecordedTurn(file) ? captureActivity(dirname(file)) : undefined;
}
