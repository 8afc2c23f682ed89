/** Time limits on the questions that a recorder asks a server. All run out at once when it stops. */
import { setMaxListeners } from 'node:events';

/** For a question that no model has to answer, which usually takes a millisecond. */
export const QUICK_MS = 1500;

export class Deadlines {
  private readonly stopping = new AbortController();

  constructor() {
    setMaxListeners(0, this.stopping.signal);
  }

  stop(): void {
    this.stopping.abort();
  }

  async within<T>(ms: number, ask: (signal: AbortSignal) => Promise<T>): Promise<T> {
    // On Node 20, `AbortSignal.any` would keep every signal for as long as the recorder runs.
    const limit = new AbortController();
    const giveUp = (): void => limit.abort();
    const timer = setTimeout(giveUp, this.stopping.signal.aborted ? 0 : ms);
    this.stopping.signal.addEventListener('abort', giveUp);
    try {
      return await ask(limit.signal);
    } finally {
      clearTimeout(timer);
      this.stopping.signal.removeEventListener('abort', giveUp);
    }
  }
}
