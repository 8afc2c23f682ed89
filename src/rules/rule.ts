import type { Evidence } from '../turn/evidence';
import type { Reading } from '../turn/reading';
import type { AnalysedTurn, Finding } from '../turn/types';

export interface RuleContext {
  /** Has no findings yet. */
  turn: AnalysedTurn;
  evidence: Evidence;
  reading: Reading;
  /** In order: the positions at which a grammar may have kept the model's favourite out. */
  contested: readonly number[];
}

/** A finding as a rule gives it. `token` and `tool` follow from `range` and `call` where it leaves them out. */
export type Report = Pick<Finding, 'severity' | 'message'> &
  Partial<Omit<Finding, 'id' | 'rule' | 'under' | 'proven'>>;

export interface Rule {
  id: string;
  /** Lazy, so that the runner can stop a rule that has said enough. */
  check(context: RuleContext): Iterable<Report>;
}
