import { Failure } from '../../base/failure';

export const MAX_REQUESTS = 30;

/** Counts every HTTP request, whether or not it generates, and refuses those past the limit. */
export class Allowance {
  left = MAX_REQUESTS;
  exceeded = false;

  readonly spend = (): void => {
    this.exceeded ||= this.left === 0;
    if (this.exceeded) throw new Failure('over-limit', `The doctor sends at most ${MAX_REQUESTS} requests.`);
    this.left--;
  };
}
