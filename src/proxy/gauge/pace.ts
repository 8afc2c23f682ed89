/** How long the rest of a prompt will take. A token costs more the further in it stands, so a line is fitted to the batches so far. */
import type { PromptProgress } from '../../trace/records';

/** With fewer batches, a slope would be mostly noise. */
const FEWEST_FOR_SLOPE = 4;

interface Batch {
  tokens: number;
  middle: number;
  /** Milliseconds a token. */
  cost: number;
}

export class ReadingPace {
  private readonly batches: Batch[] = [];

  get isKnown(): boolean {
    return this.batches.length > 0;
  }

  add(before: Pick<PromptProgress, 'processed' | 'milliseconds'>, now: PromptProgress): void {
    const [tokens, ms] = [now.processed - before.processed, now.milliseconds - before.milliseconds];
    if (tokens > 0 && ms > 0)
      this.batches.push({ tokens, middle: now.processed - tokens / 2, cost: ms / tokens });
  }

  /** In milliseconds, for the tokens between these two positions. */
  timeFor(from: number, to: number): number | undefined {
    if (!this.isKnown) return undefined;
    const [middle, cost] = [this.mean((one) => one.middle), this.mean((one) => one.cost)];
    const slope =
      this.batches.length < FEWEST_FOR_SLOPE
        ? 0
        : this.mean((one) => (one.middle - middle) * (one.cost - cost)) /
          this.mean((one) => (one.middle - middle) ** 2);
    return (to - from) * (cost + Math.max(0, slope) * ((from + to) / 2 - middle));
  }

  /** Over the tokens, so that a short batch counts for little. */
  private mean(valueOf: (batch: Batch) => number): number {
    const sum = (of: typeof valueOf): number =>
      this.batches.reduce((total, one) => total + one.tokens * of(one), 0);
    return sum(valueOf) / sum(() => 1);
  }
}
