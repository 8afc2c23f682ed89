/** Runs the request as it is and with one thing changed, until it is known which changes cure the fault. */
import { randomInt } from 'node:crypto';
import { ownLimit } from '../../apis/fields';
import { parseJson } from '../../base/json';
import { plural } from '../../base/quote';
import { ruleById } from '../../rules/registry';
import type { ProofTrial } from '../../trace/records';
import { asDelivered } from '../../turn/delivered';
import { isGreedy } from '../../turn/sampler';
import type { AnalysedTurn } from '../../turn/types';
import { fieldsSetBy } from '../trials/effect';
import { isSameFault } from '../trials/judge';
import { fieldsOf } from '../trials/request';
import type { TrialRunner } from '../trials/runner';
import { digest } from '../trials/server-identity';
import { BLAMING_CHANCE, type Count, FEWEST_TO_BLAME, isBetter } from '../trials/statistics';
import { isAnswered, nothingLearnt, type Trial } from '../trials/trial';
import type { Change, Suspect } from './suspect';
import { layerSeenIn, tokensToEnd } from './raw-text';

const ROUND = 20;
/** A rare fault needs more rounds before its absence means anything. */
const MOST_ROUNDS = 3;
/** A change must first put right this many replies that had the fault, with their seeds. */
const SCREENED = 3;
/** The share of a cure's replies that may go wrong in some other way. */
const TOLERATED = 0.1;
/** Past this, replies that no seed changes are no longer counted to a full round. */
const PATIENCE_MS = 20_000;
export const SHOWN_LENGTH = 200;

const UNCHANGED: Change = { layer: 'unknown', label: 'The same request again', hooks: [] };

export interface Arm extends Count {
  change: Change;
  /** Replies that lack the fault and are not right either. */
  others: number;
  /** The different replies that came. */
  replies: Set<string>;
  /** A reply that is not right, if there was one. */
  example?: ProofTrial;
  /** Why the change could not be tried. Its counts then say nothing. */
  untried?: string;
}

export interface Cure {
  change: Change;
  /** Both are counted on fresh seeds, which had no part in choosing the change. */
  arm: Arm;
  against: Count;
}

function armOf(change: Change): Arm {
  return { change, faults: 0, others: 0, trials: 0, replies: new Set() };
}

/** What the client got, without the IDs that differ each time. */
function delivered(turn: AnalysedTurn): string {
  const { message, outcome } = asDelivered(turn);
  const calls = message?.calls.map(({ name, arguments: text }) => [name, parseJson(text) ?? text]);
  return digest(JSON.stringify([outcome, message?.content.trim(), message?.reasoning.trim(), calls]));
}

function mendedText({ guard }: AnalysedTurn): string | undefined {
  const { calls = [], content } = guard?.delivered ?? {};
  return calls.map(({ name, arguments: text }) => `${name} ${text}`).join('\n') || content;
}

export class CureSearch {
  /** The request as it is. */
  readonly baseline = armOf(UNCHANGED);
  readonly arms: Arm[] = [];
  /** The first of each layer. */
  readonly cures: Cure[] = [];
  private readonly fresh = armOf(UNCHANGED);
  private readonly faultyReplies = new Set<string>();
  private readonly firstSeed: number;
  private readonly mostTrials: number;
  private readonly started = performance.now();

  /** `trials` grows as it runs. Given those of a search that was stopped, it takes the same way and asks only for the rest. */
  constructor(
    private readonly runner: TrialRunner,
    private readonly suspect: Suspect,
    private readonly changes: readonly Change[],
    readonly trials: ProofTrial[] = [],
  ) {
    this.firstSeed = trials[0]?.seed ?? randomInt(1, 2 ** 30);
    this.mostTrials = ROUND + changes.length * SCREENED + (changes.length + 1) * MOST_ROUNDS * ROUND;
  }

  /** `sure` is a cure even if the fault is too rare to come again or to be counted, since exact odds have shown that it helps. */
  async run(sure?: Change): Promise<void> {
    const { baseline, cures } = this;
    const { settings, turn } = this.suspect;
    const size = turn.tokens.count > 0 ? ` of about ${plural(turn.tokens.count, 'token')}` : '';
    this.runner.context.onProgress?.(
      `Trying ${plural(this.changes.length, 'change')}: about ${2 * ROUND + SCREENED * (this.changes.length + 1)} ` +
        `replies${size} if one cures it, and at most ${this.mostTrials}. No tool is run.`,
      null,
    );
    const wanted = isGreedy(settings) ? 1 : SCREENED;
    const seeds: number[] = [];
    while (baseline.trials < ROUND && seeds.length < wanted && !this.isSteady(baseline)) {
      const seed = this.firstSeed + baseline.trials;
      await this.trial(baseline, seed);
      if (baseline.faults > seeds.length) seeds.push(seed);
    }
    for (const change of seeds.length > 0 ? this.changes : []) {
      if (cures.some((cure) => cure.change.layer === change.layer)) continue;
      if (change.isLastResort && cures.some((cure) => cure.change.hooks)) continue;
      if (cures.some((cure) => cure.change.clearsCache || cure.change.takesOver)) break;
      while (change.clearsCache && this.fresh.trials < FEWEST_TO_BLAME) await this.freshTrial(this.fresh);
      const arm = armOf(change);
      this.arms.push(arm);
      const holds = (): boolean => arm.faults + arm.others === 0 && !arm.untried;
      if (change.takesOver) {
        await this.compare(arm);
        continue;
      }
      for (const seed of seeds) if (holds()) await this.trial(arm, seed);
      if (holds()) await this.confirm(change, change === sure);
    }
    if (sure && seeds.length < wanted && cures.length === 0) await this.confirm(sure, true);
  }

  private async confirm(change: Change, isSure: boolean): Promise<void> {
    const { arms, fresh } = this;
    const arm = armOf(change);
    const screened = arms.findIndex((other) => other.change === change);
    arms.splice(screened < 0 ? arms.length : screened, 1, arm);
    for (let size = ROUND; size <= MOST_ROUNDS * ROUND;) {
      // A fault that comes and goes shows that replies do vary here, whatever the temperature.
      const isSettled =
        this.isSteady(arm) && [this.baseline, fresh].every((own) => own.faults === own.trials);
      const isShown = isBetter({ faults: arm.others, trials: arm.trials }, fresh, BLAMING_CHANCE);
      if (arm.untried || arm.faults > 0 || arm.others > TOLERATED * size) return;
      if (arm.trials < size && !isSettled) await this.freshTrial(arm);
      else if (fresh.trials < size && !((isSettled || change.clearsCache) && isShown))
        await this.freshTrial(fresh);
      else if (isSure || isShown) return void this.cures.push({ change, arm, against: { ...fresh } });
      else size += ROUND;
    }
  }

  /** Counts bad replies of any kind on both sides. On a slow server it stops as soon as they are plainly apart. */
  private async compare(arm: Arm): Promise<void> {
    const { baseline, fresh } = this;
    const bad = (...arms: Arm[]): Count => ({
      faults: arms.reduce((sum, { faults, others }) => sum + faults + others, 0),
      trials: arms.reduce((sum, { trials }) => sum + trials, 0),
    });
    for (let size = FEWEST_TO_BLAME; size <= ROUND; size += FEWEST_TO_BLAME) {
      while (arm.trials < size && !arm.untried) await this.freshTrial(arm);
      if (arm.untried || bad(arm).faults === arm.trials) return;
      // The first replies had no part in choosing this change, so they count too.
      while (baseline.trials + fresh.trials < size) await this.freshTrial(fresh);
      const against = bad(baseline, fresh);
      if ((size === ROUND || this.isSlow()) && isBetter(bad(arm), against, BLAMING_CHANCE))
        return void this.cures.push({ change: arm.change, arm, against });
    }
  }

  private isSlow(): boolean {
    return performance.now() - this.started > PATIENCE_MS;
  }

  /** On a slow server, it is not worth minutes to see the same reply at temperature 0 again and again. */
  private isSteady({ change, replies, trials }: Arm): boolean {
    const settings = { ...this.suspect.settings, ...fieldsSetBy(change.hooks ?? []) };
    return this.isSlow() && trials >= FEWEST_TO_BLAME && replies.size === 1 && isGreedy(settings);
  }

  private freshTrial(arm: Arm): Promise<void> {
    return this.trial(arm, this.firstSeed + ROUND + arm.trials);
  }

  private async trial(arm: Arm, seed: number): Promise<void> {
    const { finding } = this.suspect;
    const saved = this.trials.find((own) => own.seed === seed && own.change === arm.change.label);
    const trial = saved ?? (await this.ask(arm, seed));
    if (trial === undefined) return;
    const isFault = trial.outcome === 'fault';
    if (isFault) this.faultyReplies.add(trial.reply);
    // A change can hide the evidence for a fault and leave the reply as it was.
    const isOfReply =
      (finding.call !== null || finding.range !== null) && ruleById(finding.rule)?.liesIn !== 'delivery';
    const isRight = trial.outcome === 'right' && !(isOfReply && this.faultyReplies.has(trial.reply));
    const isFirstWrong = isFault ? arm.faults === 0 : !isRight && arm.faults + arm.others === 0;
    if (!arm.example || isFirstWrong) arm.example = trial;
    arm.replies.add(trial.reply);
    arm.trials++;
    if (isFault) arm.faults++;
    else if (!isRight) arm.others++;
  }

  /**
   * With no grammar to end its turn, a model may write on for minutes after the call that the template lost. So a short
   * reply is asked for first. It counts only if it shows the template's fault, which no cut can bring about.
   */
  private async faultOfTemplate(seed: number): Promise<Trial | undefined> {
    const { turn, finding, request } = this.suspect;
    const limit = tokensToEnd(turn, finding, 0);
    const isShorter = turn.tokens.count > 0 && limit < (ownLimit(fieldsOf(request.body)) ?? Infinity);
    if (finding.cause !== 'template' || !isShorter) return undefined;
    const trial = await this.runner.run(request, {
      finding,
      set: { seed, max_tokens: limit },
      detailed: true,
    });
    if (!isAnswered(trial) || trial.turn.tokens.count < limit) return trial;
    return trial.turn.findings.some((again) => again.cause === 'template' && isSameFault(finding, again))
      ? trial
      : undefined;
  }

  /** Nothing where the change cannot be tried. */
  private async ask(arm: Arm, seed: number): Promise<ProofTrial | undefined> {
    const { finding } = this.suspect;
    const { label, hooks, request = this.suspect.request } = arm.change;
    this.runner.context.onProgress?.(
      `${label.replaceAll('`', '')}: reply ${arm.trials + 1} (${this.trials.length + 1} in all, of at most ${this.mostTrials})`,
      null,
    );
    const trial =
      (arm.change === UNCHANGED ? await this.faultOfTemplate(seed) : undefined) ??
      (await this.runner.run(request, { finding, hooks, set: { seed }, detailed: true }));
    if (!isAnswered(trial)) {
      if (arm.change === UNCHANGED) throw nothingLearnt(trial);
      arm.untried = trial.message;
      return undefined;
    }
    const { outcome, turn } = trial;
    this.trials.push({
      ...{
        change: label,
        seed,
        outcome,
        reply: delivered(turn),
        called: asDelivered(turn).outcome === 'called',
      },
      text: (mendedText(turn) ?? turn.text).slice(-SHOWN_LENGTH).toWellFormed(),
      seenIn: arm.change === UNCHANGED ? layerSeenIn(turn, finding) : undefined,
    });
    return this.trials.at(-1);
  }
}
