import type { WatchingOptions } from '../app/api';
import { visible } from '../base/quote';
import { complain } from './print';

const QUIET_MS = 500;
const REDRAW_MS = 100;

/** One line on a terminal's stderr, for work that turns out to be long. */
export class Progress {
  private due = Date.now() + QUIET_MS;
  private drawn = false;

  readonly show = (message: string, fraction: number | null): void => {
    if (!process.stderr.isTTY || Date.now() < this.due) return;
    this.due = Date.now() + REDRAW_MS;
    this.drawn = true;
    const share = fraction === null ? '' : ` ${Math.floor(fraction * 100)}%`;
    process.stderr.write(`\r\x1b[K${visible(message, (process.stderr.columns || 80) - 8)}${share}`);
  };

  readonly clear = (): void => {
    if (this.drawn) process.stderr.write('\r\x1b[K');
    this.drawn = false;
  };

  /** The options with which the core reports to this terminal. */
  readonly watching: WatchingOptions = {
    onProgress: this.show,
    onProblem: (message) => {
      this.clear();
      complain(message);
    },
  };
}

/** The line is gone again before the work's result or error is printed. */
export async function withProgress<T>(work: (watching: WatchingOptions) => T | Promise<T>): Promise<T> {
  const progress = new Progress();
  try {
    return await work(progress.watching);
  } finally {
    progress.clear();
  }
}
