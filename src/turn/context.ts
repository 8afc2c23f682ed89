import type { Evidence } from './evidence';
import type { Reading } from './reading';
import type { AnalysedTurn } from './types';

/** A turn, with what it was made from. */
export interface TurnContext {
  /** Has no findings yet. */
  turn: AnalysedTurn;
  evidence: Evidence;
  reading: Reading;
  /** In order: the positions at which a grammar may have kept the model's favourite out. */
  contested: readonly number[];
}
