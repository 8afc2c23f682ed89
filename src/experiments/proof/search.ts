/** Runs the request as it is and with one thing changed, until it is known which changes cure the fault. */
import { randomInt } from 'node:crypto';
import { parseJson } from '../../base/json';
import { plural } from '../../base/quote';
import { isGreedy } from '../../turn/sampler';
import type { AnalysedTurn } from '../../turn/types';
import { judge } from '../trials/judge';
import type { TrialRunner } from '../trials/runner';
import { type Count, isBetter } from '../trials/statistics';
import type { Change, Suspect } from './changes';

const ROUND = 20;
/** A rare fault needs more rounds before its absence means anything. */
const MOST_ROUNDS = 3;
/** A change must first put right this many replies that had the fault, with their seeds. */
const SCREENED = 3;
/** The share of a cure's replies that may go wrong in some other way. */
const TOLERATED = 0.1;
/** Past this, replies that no seed can change are no longer counted to a full round. */
const PATIENCE_MS = 20_000;
/** Enough to see that a reply at temperature 0 does come again. */
const FEWEST = 2;

export interface Arm extends Count {
  change: Change;
  /** Replies that lack the fault and are not right either. */
  others: number;
  /** The different replies that came. */
  replies: Set<string>;
  /** A reply that is not right, if there was one. */
  example?: AnalysedTurn;
}

export interface Cure {
  change: Change;
  /** Where seeds matter, both are counted on fresh ones, which had no part in choosing the change. */
  arm: Arm;
  against: Count;
  /** The count stopped early, since no seed could change the reply. */
  isSettled: boolean;
}

function armOf(change: Change): Arm {
  return { change, faults: 0, others: 0, trials: 0, replies: new Set() };
}

/** What the client got, without the IDs that differ each time. */
function delivered({ message, outcome }: AnalysedTurn): string {
  const calls = message?.calls.map(({ name, arguments: text }) => [name, parseJson(text) ?? text]);
  return JSON.stringify([outcome, message?.content.trim(), message?.reasoning.trim(), calls]);
}

export class Search {
  /** The request as it is. */
  readonly baseline: Arm;
  readonly arms: Arm[] = [];
  /** The first of each layer. */
  readonly cures: Cure[] = [];
  private readonly fresh: Arm;
  private readonly faultyReplies = new Set<string>();
  private readonly firstSeed = randomInt(1, 2 ** 30);
  private readonly mostTrials: number;
  private readonly started = performance.now();

  constructor(
    private readonly runner: TrialRunner,
    private readonly suspect: Suspect,
    private readonly changes: readonly Change[],
  ) {
    this.baseline = armOf({ layer: 'unknown', label: 'The same request again', request: suspect.request });
    this.fresh = isGreedy(suspect.settings) ? this.baseline : armOf(this.baseline.change);
    this.mostTrials = ROUND + changes.length * SCREENED + (changes.length + 1) * MOST_ROUNDS * ROUND;
  }

  /** `sure` is tried even if the fault is too rare to come again, since exact odds have shown that it helps. */
  async run(sure?: Change): Promise<void> {
    const { settings, turn } = this.suspect;
    const size = turn.tokens.count > 0 ? ` of about ${plural(turn.tokens.count, 'token')}` : '';
    this.runner.context.onProgress?.(
      `Trying ${plural(this.changes.length, 'change')}: about ${2 * ROUND + SCREENED * (this.changes.length + 1)} ` +
        `replies${size} if one cures it, and at most ${this.mostTrials}. No tool is run.`,
      null,
    );
    const [tries, wanted] = isGreedy(settings) ? [1, 1] : [ROUND, SCREENED];
    const seeds: number[] = [];
    for (let seed = this.firstSeed; this.baseline.trials < tries && seeds.length < wanted; seed++) {
      await this.trial(this.baseline, seed);
      if (this.baseline.faults > seeds.length) seeds.push(seed);
    }
    for (const change of seeds.length > 0 ? this.changes : []) {
      if (this.cures.some((cure) => cure.change.layer === change.layer)) continue;
      const arm = armOf(change);
      this.arms.push(arm);
      for (const seed of seeds) if (arm.faults + arm.others === 0) await this.trial(arm, seed);
      if (arm.faults + arm.others === 0) await this.confirm(change, MOST_ROUNDS, false);
    }
    if (sure && seeds.length < wanted && this.cures.length === 0) await this.confirm(sure, 1, true);
  }

  private async confirm(change: Change, rounds: number, isSure: boolean): Promise<void> {
    const screened = this.arms.findIndex((other) => other.change === change);
    const arm = (isGreedy(this.suspect.settings) && this.arms[screened]) || armOf(change);
    const seedOf = ({ trials }: Arm): number => this.firstSeed + ROUND + trials;
    this.arms.splice(screened < 0 ? this.arms.length : screened, 1, arm);
    for (let size = ROUND; size <= rounds * ROUND; size += ROUND) {
      while (arm.trials < size && !this.isSettled(arm)) {
        await this.trial(arm, seedOf(arm));
        if (arm.faults > 0 || arm.others > TOLERATED * size) return;
      }
      // A change that is always right needs only the fault to be seen again without it.
      const isShown = (): boolean => this.isSettled(arm) && this.fresh.faults >= FEWEST;
      while (this.fresh.trials < size && !isShown()) await this.trial(this.fresh, seedOf(this.fresh));
      const against = { faults: this.fresh.faults, trials: this.fresh.trials };
      if (isSure || isShown() || isBetter({ faults: arm.others, trials: arm.trials }, against))
        return void this.cures.push({ change, arm, against, isSettled: arm.trials < size });
    }
  }

  /** On a slow server, it is not worth minutes to see the same reply at temperature 0 again and again. */
  private isSettled({ change, replies, trials, faults, others }: Arm): boolean {
    const isAlwaysRight = trials >= FEWEST && replies.size === 1 && faults + others === 0;
    const isSlow = performance.now() - this.started > PATIENCE_MS;
    return isAlwaysRight && isSlow && isGreedy({ ...this.suspect.settings, ...change.set });
  }

  private async trial(arm: Arm, seed: number): Promise<void> {
    const { finding } = this.suspect;
    const { label, request, set } = arm.change;
    this.runner.context.onProgress?.(
      `${label.replaceAll('`', '')}: reply ${arm.trials + 1} (${this.runner.count + 1} in all, of at most ${this.mostTrials})`,
      null,
    );
    const turn = await this.runner.run(request, { set, seed, detailed: true });
    const reply = delivered(turn);
    arm.replies.add(reply);
    let judgement = judge(finding, turn);
    if (judgement === 'faulty') this.faultyReplies.add(reply);
    // A change can hide the evidence for a fault and leave the reply as it was.
    const isOfReply = (finding.call !== null || finding.range !== null) && finding.rule !== 'stream-protocol';
    if (judgement === 'right' && isOfReply && this.faultyReplies.has(reply)) judgement = 'other';
    const isFirstWrong = judgement !== 'right' && arm.faults + arm.others === 0;
    if (arm.example === undefined || isFirstWrong || (judgement === 'faulty' && arm.faults === 0))
      arm.example = turn;
    arm.trials++;
    if (judgement === 'faulty') arm.faults++;
    if (judgement === 'other') arm.others++;
  }
}
