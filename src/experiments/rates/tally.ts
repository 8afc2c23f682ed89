/** Counts an arm's trials, and says whether one of two arms is better. */
import { BAD_OUTCOMES, isFault } from '../../turn/summary';
import type { AnalysedTurn, Finding, Outcome } from '../../turn/types';
import { type Count, interval, isBetter } from '../trials/statistics';

/** What is kept of a trial. */
export interface Trial {
  outcome: Outcome;
  /** A message for each rule that found a fault. With none, the trial is sound. */
  faults: Map<string, string>;
  unchecked: AnalysedTurn['unchecked'];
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

export function trialOf(turn: AnalysedTurn, findings: readonly Finding[]): Trial {
  const outcome = turn.outcome ?? 'failed';
  const faults = new Map(findings.filter(isFault).map(({ rule, message }) => [rule, message]));
  const bad = BAD_OUTCOMES[outcome];
  if (faults.size === 0 && bad !== undefined) faults.set(outcome, `The turn's outcome: ${bad}.`);
  // A slice of a string would keep the whole turn alive.
  return structuredClone({ outcome, faults, unchecked: turn.unchecked });
}

export function lostTrial(): Trial {
  const faults = new Map([['failed', 'The connection broke before the reply was whole.']]);
  return { outcome: 'failed', faults, unchecked: [] };
}

function rateOf(trials: readonly Trial[], counts: (trial: Trial) => boolean): Rate {
  const count = { trials: trials.length, faults: trials.filter(counts).length };
  return { ...count, interval: interval(count) };
}

const isFaulty = ({ faults }: Trial): boolean => faults.size > 0;

export function tally(trials: readonly Trial[]): Tally {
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
export function fewerFaults(arms: readonly Trial[][]): { arm: number; avoidsCalls: boolean } | null {
  for (const [arm, own] of arms.entries()) {
    const other = arms[1 - arm];
    if (other === undefined) return null;
    const hasFewer = (counts: (trial: Trial) => boolean): boolean =>
      isBetter(rateOf(own, counts), rateOf(other, counts));
    if (!hasFewer(isFaulty)) continue;
    const callsLess = hasFewer(({ outcome }) => outcome === 'called');
    const callsWellMore = hasFewer((trial) => trial.outcome !== 'called' || isFaulty(trial));
    return { arm, avoidsCalls: callsLess && !callsWellMore };
  }
  return null;
}
