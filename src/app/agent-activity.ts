import { dirname } from 'node:path';
import { isBeingRecorded } from '../storage/captures/inspect';
import { storedTurns } from '../storage/captures/listing';
import { isRecordedTurn } from '../storage/captures/names';

/** An agent asks again as soon as its tool has run. */
const QUIET_MS = 1000;

/** For a turn of a capture: whether an agent is being recorded into that capture, whichever process does it. */
export function agentActivity(file: string): (() => Promise<boolean>) | undefined {
  if (!isRecordedTurn(file)) return undefined;
  let lastSeen = 0;
  return async () => {
    const newest = (await storedTurns(dirname(file)).catch(() => [])).slice(-8);
    for (const turn of newest) if (await isBeingRecorded(turn)) lastSeen = Date.now();
    return Date.now() - lastSeen < QUIET_MS;
  };
}
