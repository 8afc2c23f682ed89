/** What one trial has shown. Every experiment counts these, and nothing else. */
import { Failure } from '../../base/failure';
import { plural } from '../../base/quote';
import type { AnalysedTurn } from '../../turn/types';
import type { ServerIdentity } from './server-identity';

/** `other-fault`: the reply lacks the fault, but is cut, calls nothing or is broken in another way. */
export type Judgement = { outcome: 'fault' | 'right' } | { outcome: 'nothing'; reason: 'other-fault' };

/** What the reader of a count must be told beside it. */
export interface Circumstances {
  /** A sentence, if the server is not the one that made the turn. */
  elsewhere?: string;
  /** Why earlier attempts got no reply. */
  failures: string[];
}

/** The model answered, or the server failed just as it did in the turn. */
export type AnsweredTrial = Judgement &
  Circumstances & {
    /** Its `settings` are those that took effect. */
    turn: AnalysedTurn;
    server: ServerIdentity;
  };

/** `message` has the server's words, or says where the field can be set. */
export type UnansweredTrial = { outcome: 'nothing'; message: string } & (
  | { reason: 'refused'; turn: AnalysedTurn }
  /** The change did not take effect, so it was not tried. */
  | { reason: 'ignored' }
);

export type Trial = AnsweredTrial | UnansweredTrial;

export function isAnswered(trial: Trial): trial is AnsweredTrial {
  return !('message' in trial);
}

export function nothingLearnt({ reason, message }: UnansweredTrial): Failure {
  return new Failure(
    reason === 'refused' ? 'server-refused' : 'not-possible',
    `Nothing was learnt. ${message}`,
  );
}

/** For a trial without which the experiment cannot go on. */
export function answered(trial: Trial): AnsweredTrial {
  if (isAnswered(trial)) return trial;
  throw nothingLearnt(trial);
}

/** Sentences to put after a result. */
export function caveatsOf(trials: readonly Circumstances[]): string[] {
  const elsewhere = trials.find((trial) => trial.elsewhere)?.elsewhere;
  const failures = trials.flatMap((trial) => trial.failures);
  const failed = `Not counted: ${plural(failures.length, 'attempt')} that got no reply. ${failures.at(-1) ?? ''}`;
  return [...(elsewhere ? [elsewhere] : []), ...(failures.length > 0 ? [failed] : [])];
}
