/** The order of places in a turn. */
import type { Spot } from './model';

/** Negative if `a` comes first. A token with no offset stands for all of itself. */
export function compareSpots(a: Spot, b: Spot): number {
  if (a.token !== null && b.token !== null && a.token !== b.token) return a.token - b.token;
  if (a.offset !== null && b.offset !== null) return a.offset - b.offset;
  // Where a turn has both, text with no token follows the tokens.
  return Number(a.token === null) - Number(b.token === null);
}

export function inOrder(a: Spot, b: Spot): [Spot, Spot] {
  return compareSpots(a, b) <= 0 ? [a, b] : [b, a];
}
