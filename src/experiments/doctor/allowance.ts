import { Failure } from '../../base/failure';

export const MAX_REQUESTS = 30;
/** A server may have dozens of control tokens, each a request to spell. A turn can be read without them. */
const MAX_SPELLINGS = 6;

/** Counts every HTTP request, whether or not it generates, and refuses those past the limit. */
export class Allowance {
  left = MAX_REQUESTS;
  exceeded = false;

  private spellings = 0;

  readonly spend = (target: string): void => {
    if (target.includes('/detokenize') && ++this.spellings > MAX_SPELLINGS)
      throw new Failure('over-limit', 'The requests that are left are needed for checks.');
    this.exceeded ||= this.left === 0;
    if (this.exceeded) throw new Failure('over-limit', `The doctor sends at most ${MAX_REQUESTS} requests.`);
    this.left--;
  };
}
