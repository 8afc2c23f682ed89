import { Failure } from '../../base/failure';

export const MAX_REQUESTS = 30;
export const MAX_REQUESTS_FOR_FIX = 150;
/** A server may have dozens of control tokens, each a request to spell. A turn can be read without them. */
const MAX_SPELLINGS = 6;

/** Counts every HTTP request, whether or not it generates, and refuses those past the limit. */
export class Allowance {
  left = MAX_REQUESTS;
  exceeded = false;

  private spellingsLeft = MAX_SPELLINGS;

  readonly spend = (target: string): void => {
    if (target.includes('/detokenize') && --this.spellingsLeft < 0)
      throw new Failure('over-limit', 'The requests that are left are needed for checks.');
    this.exceeded ||= this.left === 0;
    if (this.exceeded) throw new Failure('over-limit', 'The doctor has reached its limit of requests.');
    this.left--;
  };

  /** The guard may need any token spelled. */
  renewForFix(): void {
    [this.left, this.spellingsLeft, this.exceeded] = [MAX_REQUESTS_FOR_FIX, MAX_REQUESTS_FOR_FIX, false];
  }
}
