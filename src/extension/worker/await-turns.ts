/** Watches a path that could not be read. A server's log has no turn until the model has loaded and replied. */
import { statSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import type { AnalysisOptions } from '../../turn/options';
import { Transcript } from '../../storage/reading/transcript';

const POLL_MS = 500;
/** Each try reads from the start, so a large file is tried less often. */
const REST_FACTOR = 10;

export async function awaitTurns(path: string, analysis?: AnalysisOptions): Promise<void> {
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
