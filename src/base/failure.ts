/** What Tokenscope throws. The message is for the user; callers branch on the code, never on the words. */

export type FailureCode =
  /** A file, flag, setting or address is not what it has to be. */
  | 'bad-input'
  /** The input is past one of the limits in `docs/limits.md`. */
  | 'over-limit'
  /** The input is sound, but this cannot be done with it, or not with this server. */
  | 'not-possible'
  /** Something else is using it: a turn that is being recorded, a lock or a port. */
  | 'in-use'
  /** A turn was deleted or moved after its capture was listed. */
  | 'gone'
  /** A file or folder could not be read or written. */
  | 'disk'
  | 'server-down'
  | 'server-loading'
  | 'server-unauthorized'
  | 'server-unrecognised'
  | 'server-refused'
  /** A fault of Tokenscope's own, such as a worker that died. */
  | 'internal';

export class Failure extends Error {
  override readonly name = 'Failure';

  constructor(
    readonly code: FailureCode,
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }
}

export function isFailure(error: unknown, code: FailureCode): error is Failure {
  return error instanceof Failure && error.code === code;
}

export function errorMessage(error: unknown): string {
  if (error instanceof RangeError && error.message.includes('call stack'))
    return 'The input is nested too deeply.';
  return error instanceof Error ? error.message : String(error);
}

/** Says what was being done when `cause` was thrown. `code` applies unless the cause has its own. */
export function failureWhile(lead: string, cause: unknown, code: FailureCode): Failure {
  return new Failure(cause instanceof Failure ? cause.code : code, `${lead} ${errorMessage(cause)}`, {
    cause,
  });
}
