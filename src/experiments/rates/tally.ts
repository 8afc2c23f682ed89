/** Counts an arm's trials, and says whether one of two arms is better. */
import type { AnalysisOptions } from '../../turn/options';
import type { AnalysedTurn, Outcome } from '../../turn/types';
import { faultsIn } from '../trials/judge';
import type { TrialRequest } from '../trials/request';
import { serverName } from '../trials/server-identity';
import { type Count, interval, isBetter } from '../trials/statistics';
import type { AnsweredTrial, Circumstances } from '../trials/trial';

/** What is kept of a trial. */
export interface KeptTrial extends Circumstances {
  outcome: Outcome;
  /** A message for each rule that found a fault. With none, the trial is sound. */
  faults: Map<string, string>;
  unchecked: AnalysedTurn['unchecked'];
  /** The make, build and model that answered. */
  server: string;
  /** The turn was made with a fix, which this trial did without. */
  wasChanged?: boolean;
}

export interface Rate extends Count {
  interval: [number, number];
}

export interface Tally extends Rate {
  /** The commonest first. `rule` is an outcome where no rule says why a turn went badly. */
  findings: (Rate & { rule: string; example: string })[];
  outcomes: Partial<Record<Outcome, number>>;
  /** The codes of what could not be checked in some trial, and a sentence for each. */
  unchecked: string[];
  uncheckedMessages: string[];
}

export function keptTrial(
  { turn, server, elsewhere, failures }: AnsweredTrial,
  { recorded }: TrialRequest,
  options?: AnalysisOptions,
): KeptTrial {
  // A slice of a string would keep the whole turn alive.
  return structuredClone({
    ...{ outcome: turn.outcome ?? 'failed', faults: faultsIn(turn, options), unchecked: turn.unchecked },
    ...{ server: serverName(server), elsewhere, failures, wasChanged: recorded?.wasChanged },
  });
}

function rateOf(trials: readonly KeptTrial[], counts: (trial: KeptTrial) => boolean): Rate {
  const count = { trials: trials.length, faults: trials.filter(counts).length };
  return { ...count, interval: interval(count) };
}

const isFaulty = ({ faults }: KeptTrial): boolean => faults.size > 0;

export function tally(trials: readonly KeptTrial[]): Tally {
  const findings = [...new Map(trials.flatMap(({ faults }) => [...faults]))]
    .map(([rule, example]) => ({ rule, ...rateOf(trials, ({ faults }) => faults.has(rule)), example }))
    .sort((a, b) => b.faults - a.faults);
  const outcomes: Tally['outcomes'] = {};
  for (const { outcome } of trials) outcomes[outcome] = (outcomes[outcome] ?? 0) + 1;
  const gaps = new Map(
    trials.flatMap(({ unchecked }) => unchecked).map(({ code, message }) => [code, message]),
  );
  const [unchecked, uncheckedMessages] = [[...gaps.keys()], [...gaps.values()]];
  return { ...rateOf(trials, isFaulty), findings, outcomes, unchecked, uncheckedMessages };
}

/** With `avoidsCalls`, the arm has fewer faults only by answering in prose where the other calls a tool. */
export function fewerFaults(arms: readonly KeptTrial[][]): { arm: number; avoidsCalls: boolean } | null {
  for (const [arm, own] of arms.entries()) {
    const other = arms[1 - arm];
    if (other === undefined) return null;
    const hasFewer = (counts: (trial: KeptTrial) => boolean): boolean =>
      isBetter(rateOf(own, counts), rateOf(other, counts));
    // An attempt that got no reply may have hidden a fault, or a sound reply.
    const atWorst = (trials: readonly KeptTrial[], hidFault: boolean): Count => {
      const lost = trials.flatMap(({ failures }) => failures).length;
      return { faults: trials.filter(isFaulty).length + (hidFault ? lost : 0), trials: trials.length + lost };
    };
    if (!isBetter(atWorst(own, true), atWorst(other, false))) continue;
    const callsLess = hasFewer(({ outcome }) => outcome === 'called');
    const callsWellMore = hasFewer((trial) => trial.outcome !== 'called' || isFaulty(trial));
    return { arm, avoidsCalls: callsLess && !callsWellMore };
  }
  return null;
}
