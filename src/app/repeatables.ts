/** The requests of a transcript's turns, to be run again. */
import { isFailure } from '../base/failure';
import { agentRequestOf, type TrialRequest } from '../experiments/trials/request';
import type { Transcript } from '../storage/reading/transcript';
import type { Target } from './writable-trace';

export interface PlacedRequest {
  /** Unlike an index, this stays right while the capture's other turns come and go. */
  place: Pick<Target, 'file' | 'turn'>;
  request: TrialRequest;
  /** How long the turn took to generate. */
  seconds?: number;
}

/** It leaves out the turns that do not hold their request. */
export function requestsIn(transcript: Transcript, only?: number): PlacedRequest[] {
  const indices = only === undefined ? Array.from({ length: transcript.turnCount }, (_, at) => at) : [only];
  return indices.flatMap((index) => {
    try {
      const turn = transcript.turn(index);
      const seconds = turn.tokensPerSecond ? turn.tokens.count / turn.tokensPerSecond : undefined;
      return [{ place: transcript.locate(index), request: agentRequestOf(turn), seconds }];
    } catch (error) {
      if (isFailure(error, 'not-possible') || (only === undefined && isFailure(error, 'gone'))) return [];
      throw error;
    }
  });
}
