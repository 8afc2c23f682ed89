/** Bounds on outside input, far above real use. `docs/limits.md` lists them. */
import { Failure } from './failure';
import { formatCount } from './quote';

export const MAX_FILE_BYTES = 64 * 2 ** 30;
export const MAX_LINE_BYTES = 80 * 2 ** 20;
export const MAX_RAW_TEXT_BYTES = 32 * 2 ** 20;
export const MAX_TURNS_PER_FILE = 100_000;
export const MAX_TOKENS_PER_TURN = 5_000_000;
export const MAX_CALLS_PER_TURN = 50_000;
export const MAX_VALUES_PER_TURN = 300_000;
export const MAX_CANDIDATES = 255;
export const MAX_NESTING = 200;
/** How often a recorder touches the file of a turn that is still open. */
export const HEARTBEAT_MS = 2000;
/** A recorder that has not touched its file for this long is gone. */
export const RECORDER_GONE_MS = 15 * HEARTBEAT_MS;

/** `subject` is such as "The turn". */
export function checkCount(subject: string, count: number, limit: number, nouns: string): void {
  if (count > limit)
    throw new Failure('over-limit', `${subject} has more than the limit of ${formatCount(limit)} ${nouns}.`);
}
