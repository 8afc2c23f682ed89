import { visible } from '../base/quote';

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

  turn(index: number, count: number): void {
    this.show(`Checking turn ${index + 1} of ${count}`, index / count);
  }

  readonly clear = (): void => {
    if (this.drawn) process.stderr.write('\r\x1b[K');
    this.drawn = false;
  };
}

/** The line is gone again before the work's result or error is printed. */
export function withProgress<T>(work: (progress: Progress) => T): T {
  const progress = new Progress();
  try {
    return work(progress);
  } finally {
    progress.clear();
  }
}
