/** Finds a small request with the same fault, which may come in some runs only. It knows no server. */
import { createHash } from 'node:crypto';
import type { Count } from '../trials/statistics';
import { type Pass, PASSES, problemsOf } from './passes';
import type { Needed } from './tools';
import { type Removable, treeOf, without } from './tree';

/** Fresh trials of the result. Those that chose it would flatter it. */
export const CONFIRMING_TRIALS = 20;
const STEADY_TRIALS = 5;
/** A sequential test tells the first request's rate from this share of it. */
const WEAKENED = 1 / 4;
/** The odds at which such a test ends, for a cut and for a second look. */
const ODDS = { cut: { keep: 8, drop: 15 }, check: { keep: 8, drop: 200 }, strict: { keep: 100, drop: 15 } };
/** In characters. A smaller cut is not worth its trials. */
const SMALLEST_CUT = 4;

export interface SearchSetting {
  needed: Needed;
  /** How often the first request has the fault. */
  first: Count;
  /** The same request gives the same reply, so one trial settles a cut. */
  steady: boolean;
  /** The most trials, with those that confirm. */
  limit: number;
  /** One trial. `stage` is a pass's name, or `null` for the result's confirmation. */
  hasFault(body: string, stage: string | null): Promise<boolean>;
}

class OutOfTrials extends Error {}

export class ShrinkSearch {
  /** Of `best`, once the search has ended. */
  confirmed: Count | undefined;
  reachedLimit = false;
  wentBack = 0;
  /** Every request that was kept, each smaller than the one before. */
  private readonly kept: string[] = [];
  private readonly dropped = new Set<string>();
  private readonly allowed: Set<string>;
  private readonly rate: number;
  private trials = 0;

  constructor(
    private readonly original: string,
    private readonly setting: SearchSetting,
  ) {
    this.allowed = new Set(problemsOf(treeOf(original)));
    // A little low, since too high a rate would give up on good cuts too soon.
    this.rate = setting.first.faults / (setting.first.trials + 2);
  }

  /** It holds whenever `run` ends or throws. */
  get best(): string {
    return this.kept.at(-1) ?? this.original;
  }

  async run(): Promise<void> {
    for (;;) {
      try {
        await this.cutAll();
      } catch (error) {
        if (!(error instanceof OutOfTrials)) throw error;
        this.reachedLimit = true;
      }
      const count = await this.confirm();
      const holds = count.faults / count.trials >= this.rate / 2;
      if (holds || this.kept.length === 0 || this.trials + CONFIRMING_TRIALS > this.setting.limit) {
        this.confirmed = count;
        return;
      }
      this.goBack();
    }
  }

  private async cutAll(): Promise<void> {
    for (let before; before !== this.best;) {
      before = this.best;
      for (const pass of PASSES) {
        const start = this.best;
        await this.cutBy(pass);
        // A cut that was kept by luck would make every later one fail.
        if (this.best === start || this.isSteady) continue;
        while (this.kept.length > 0 && !(await this.test(this.best, pass.name, ODDS.check))) this.goBack();
      }
    }
  }

  /** All the parts, or else each half. The later half goes first, so the server's cache keeps the prompt's start. */
  private async cutBy({ name, partsOf }: Pass): Promise<void> {
    const root = treeOf(this.best);
    let gone: Removable[] = [];
    const cut = async (parts: Removable[]): Promise<void> => {
      const body = without(root, gone.concat(parts));
      if (this.best.length - body.length < SMALLEST_CUT) return;
      if (await this.keeps(body, name)) gone = gone.concat(parts);
      else if (parts.length > 1) {
        const middle = Math.floor(parts.length / 2);
        await cut(parts.slice(middle));
        await cut(parts.slice(0, middle));
      }
    };
    await cut(partsOf(root, this.setting.needed));
  }

  private async keeps(body: string, stage: string): Promise<boolean> {
    const key = keyOf(body);
    if (this.dropped.has(key) || problemsOf(treeOf(body)).some((problem) => !this.allowed.has(problem)))
      return false;
    const holds = await this.test(body, stage, this.wentBack > 0 ? ODDS.strict : ODDS.cut);
    if (holds) this.kept.push(body);
    else this.dropped.add(key);
    return holds;
  }

  private get isSteady(): boolean {
    return this.setting.steady && this.wentBack === 0;
  }

  /** Wald's sequential test of whether the fault is as frequent as it was. */
  private async test(body: string, stage: string, odds: { keep: number; drop: number }): Promise<boolean> {
    for (let ratio = 1; ;) {
      // Room is left to confirm the result, go back, and confirm again.
      if (this.trials + 2 * CONFIRMING_TRIALS >= this.setting.limit) throw new OutOfTrials();
      const faulty = await this.trial(body, stage);
      if (this.isSteady) return faulty;
      ratio *= faulty ? 1 / WEAKENED : (1 - this.rate) / (1 - this.rate * WEAKENED);
      if (ratio >= odds.keep || ratio <= 1 / odds.drop) return faulty;
    }
  }

  private goBack(): void {
    this.dropped.add(keyOf(this.best));
    this.kept.pop();
    this.wentBack++;
  }

  private async confirm(): Promise<Count> {
    const count = { faults: 0, trials: this.isSteady ? STEADY_TRIALS : CONFIRMING_TRIALS };
    for (let done = 0; done < count.trials; done++) if (await this.trial(this.best, null)) count.faults++;
    return count;
  }

  private trial(body: string, stage: string | null): Promise<boolean> {
    this.trials++;
    return this.setting.hasFault(body, stage);
  }
}

function keyOf(body: string): string {
  return createHash('sha256').update(body).digest('base64');
}
