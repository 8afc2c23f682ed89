/** Compresses the capture's old turns and holds it to its budget, in the background, one round at a time. */
import { errorMessage } from '../../base/failure';
import { describeUnused, type BudgetResult, type DiskTally } from '../../storage/captures/budget';
import { removeRemains } from '../../storage/captures/remove';
import { tidyCapture } from '../../storage/captures/tidy';

export interface Tidying {
  compress: boolean;
  /** Without it nothing is removed. */
  budgetBytes?: number;
}

/** Until then a turn is likely to be opened, by the name that the proxy printed. */
const COMPRESS_AFTER_MS = 5 * 60_000;
const ROUND_MS = 60_000;
/** A sweep looks at every turn, so it is followed by a rest of this many times its length, however fast turns come. */
const REST_FACTOR = 20;

export class Tidier {
  private readonly timer = setInterval(() => this.rescan(), ROUND_MS).unref();
  private round?: Promise<void>;
  private again = false;
  /** Between the rounds that list the folder, a turn costs the same however many are stored. */
  private tally?: DiskTally;
  private listingIsDue = true;
  private readonly ended: string[] = [];
  /** Turns were removed, and their shared parts wait for this timer. */
  private sweepTimer?: NodeJS.Timeout;
  private sweeping?: Promise<void>;
  private restUntil = 0;
  private toldOfUnused = false;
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

  turnEnded(file: string): void {
    if (this.tidying.budgetBytes === undefined) return;
    this.ended.push(file);
    this.run();
  }

  /** The file in hand is finished or left as it was; no other is begun. */
  async stop(): Promise<void> {
    this.stopped = true;
    clearInterval(this.timer);
    await this.round;
    if (this.sweepTimer !== undefined) this.sweep();
    await this.sweeping;
  }

  private sweep(): void {
    clearTimeout(this.sweepTimer);
    this.sweepTimer = undefined;
    const earlier = this.sweeping;
    this.sweeping = (async () => {
      await earlier;
      const started = Date.now();
      await removeRemains(this.folder).catch((error: unknown) => this.onProblem(errorMessage(error)));
      this.restUntil = Date.now() + (Date.now() - started) * REST_FACTOR;
    })();
  }

  private rescan(): void {
    this.listingIsDue = true;
    this.run();
  }

  private run(): void {
    this.again = this.round !== undefined;
    if (this.again || this.stopped) return;
    this.round = this.tidy()
      .catch((error: unknown) => this.onProblem(errorMessage(error)))
      .finally(() => {
        this.round = undefined;
        if (this.again) this.run();
      });
  }

  private async tidy(): Promise<void> {
    const { compress, budgetBytes } = this.tidying;
    const busy = (file: string): boolean => this.stopped || this.busy(file);
    const ended = this.ended.splice(0);
    if (this.tally !== undefined && !this.listingIsDue) {
      for (const file of ended) this.tally.add(file);
      const result = await this.tally.trim(budgetBytes ?? Infinity, busy);
      if (result.removed.length > 0)
        this.sweepTimer ??= setTimeout(() => this.sweep(), Math.max(0, this.restUntil - Date.now())).unref();
      this.tell(result);
      return;
    }
    this.listingIsDue = false;
    const olderThanMs = compress ? COMPRESS_AFTER_MS : Infinity;
    const result = await tidyCapture(this.folder, {
      olderThanMs,
      budgetBytes,
      busy,
      share: 'plain',
    });
    this.tally = result.tally;
    this.told = this.tell(result);
  }

  private tell({ problems, overBudget, removed, unusedBytes }: BudgetResult): Set<string> {
    if (unusedBytes > 0 && removed.length > 0 && !this.toldOfUnused) {
      this.toldOfUnused = true;
      this.onProblem(
        `${describeUnused(unusedBytes)} It takes room from the budget, until you run "tokenscope compact --remove-unused" on ${this.folder}.`,
      );
    }
    const messages = new Set(overBudget === null ? problems : [...problems, overBudget]);
    for (const message of messages) {
      if (!this.told.has(message)) this.onProblem(message);
      this.told.add(message);
    }
    return messages;
  }
}
