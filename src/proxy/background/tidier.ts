/** Compresses the capture's old turns and holds it to its budget, in the background, one round at a time. */
import { tidyCapture } from '../../storage/captures/tidy';

export interface Tidying {
  compress: boolean;
  /** Without it nothing is removed. */
  budgetBytes?: number;
}

/** Until then a turn is likely to be opened, by the name that the proxy printed. */
const COMPRESS_AFTER_MS = 5 * 60_000;
const ROUND_MS = 60_000;

export class Tidier {
  private readonly timer = setInterval(() => this.run(), ROUND_MS).unref();
  private round?: Promise<void>;
  private again = false;
  private stopped = false;
  /** What the last round had to say, so that a lasting problem is told once. */
  private told = new Set<string>();

  constructor(
    private readonly folder: string,
    private readonly tidying: Tidying,
    private readonly busy: (file: string) => boolean,
    private readonly onProblem: (message: string) => void,
  ) {
    this.run();
  }

  turnEnded(): void {
    if (this.tidying.budgetBytes !== undefined) this.run();
  }

  /** The file in hand is finished or left as it was; no other is begun. */
  async stop(): Promise<void> {
    this.stopped = true;
    clearInterval(this.timer);
    await this.round;
  }

  private run(): void {
    this.again = this.round !== undefined;
    if (this.again || this.stopped) return;
    this.round = this.tidy().finally(() => {
      this.round = undefined;
      if (this.again) this.run();
    });
  }

  private async tidy(): Promise<void> {
    const { compress, budgetBytes } = this.tidying;
    const { problems, overBudget } = await tidyCapture(this.folder, {
      olderThanMs: compress ? COMPRESS_AFTER_MS : Infinity,
      budgetBytes,
      busy: (file) => this.stopped || this.busy(file),
    });
    const messages = new Set(overBudget === null ? problems : [...problems, overBudget]);
    for (const message of messages) if (!this.told.has(message)) this.onProblem(message);
    this.told = messages;
  }
}
