/** The turns that wait for a person, by their files. */
import { Failure } from '../../base/failure';
import type { FileSink } from '../../exchange/file-sink';
import type { Decide } from '../../hooks/guard/breakpoint';
import type { Decision } from '../../trace/guard-records';

/** A window that reloads is back within this time. */
const RELOAD_MS = 60_000;

export class Breakpoints {
  private readonly waiting = new Map<string, (decision?: Decision) => void>();
  private windows = 0;
  private desertion?: NodeJS.Timeout;

  constructor(private readonly onChange: () => void) {}

  get files(): string[] {
    return [...this.waiting.keys()];
  }

  /** Gives the function to call when the window has gone. */
  windowOpened(): () => void {
    this.windows++;
    clearTimeout(this.desertion);
    return () => {
      if (--this.windows === 0) this.desertion = setTimeout(() => this.endAll(), RELOAD_MS).unref();
    };
  }

  /** Each turn goes on as if nobody had answered. */
  endAll(): void {
    for (const answer of this.waiting.values()) answer();
  }

  answer({ file, decision }: { file: string; decision: Decision }): void {
    const answer = this.waiting.get(file);
    if (answer === undefined) throw new Failure('not-possible', 'This turn no longer waits for an answer.');
    answer(decision);
  }

  /** A window sees the turn through its file, so one that is not on disk cannot stop. */
  of(sink: FileSink): Decide {
    return async ({ until, offer }, signal) => {
      const file = sink.path;
      if (file === undefined || this.windows === 0 || signal.aborted) return undefined;
      sink.append({ type: 'breakpoint', until: until.toISOString(), offer });
      return new Promise((resolve) => {
        const answer = (decision?: Decision): void => {
          clearTimeout(timer);
          signal.removeEventListener('abort', giveUp);
          this.waiting.delete(file);
          resolve(decision);
          this.onChange();
        };
        const giveUp = (): void => answer();
        const timer = setTimeout(giveUp, until.getTime() - Date.now());
        signal.addEventListener('abort', giveUp);
        this.waiting.set(file, answer);
        this.onChange();
      });
    };
  }
}
