/** `proxy --otlp`. Turns are read back, analysed and sent by a worker, so the agent waits for none of it. */
import { Failure } from '../../base/failure';
import { turnId } from '../../storage/reading/turn-id';
import { Outbox } from '../../telemetry/outbox';
import type { OtlpTarget } from '../../telemetry/send-turns';
import { runJob } from '../threads';

/** A receiver that answers drop by drop never times out. */
const BATCH_MS = 300_000;
const CLOSING_MS = 15_000;

export interface ProxyTelemetry {
  turnEnded(file: string): void;
  close(): Promise<void>;
}

export function proxyTelemetry(
  folder: string,
  target: OtlpTarget,
  onProblem: (message: string) => void,
): ProxyTelemetry {
  let running: AbortController | undefined;
  let isOver = false;
  const outbox = new Outbox(async (ids) => {
    if (isOver) return;
    const abort = (running = new AbortController());
    const deadline = setTimeout(() => abort.abort(), BATCH_MS);
    try {
      await runJob('sendRecorded', { folder, ids, target }, { signal: abort.signal, graceMs: 0 });
    } catch (error) {
      throw abort.signal.aborted ? new Failure('server-down', 'Spans could not be sent in time.') : error;
    } finally {
      clearTimeout(deadline);
    }
  }, onProblem);
  return {
    turnEnded: (file) => outbox.add(turnId(file)),
    async close() {
      const deadline = setTimeout(() => {
        isOver = true;
        running?.abort();
      }, CLOSING_MS);
      await outbox.close();
      clearTimeout(deadline);
    },
  };
}
