/** After the same tokens, the same model gives the same probabilities, whatever the seed. This measures how far they differ. */
import { pieceLabel } from '../trace/piece';
import type { AnalysedTurn, TokenDetail } from '../turn/types';
import type { Comparison, Pair } from './types';

/** One position that both turns reached by the same tokens. */
export interface Movement {
  /** The share of all probability that went to other tokens: the total variation distance. */
  moved: number;
  /** What the favourite does not have, as the mean of both sides. Rounding moves only this part. */
  doubt: number;
}

/** Each side's candidates by a key that means the same on both, from the likeliest down. */
export type Chances = ReadonlyMap<string, number>;

export interface Fork extends Movement {
  chances: Pair<Chances>;
  /** The key of each side's token. */
  chosen: Pair<string>;
}

function keyOf({ id, piece }: Pick<TokenDetail, 'id' | 'piece'>, byId: boolean): string | undefined {
  if (byId && id !== null) return `#${id}`;
  return piece?.length ? `=${pieceLabel(piece)}` : undefined;
}

function chancesOf({ candidates, origin }: TokenDetail, byId: boolean): Chances {
  const chances = new Map<string, number>();
  // A likely token may follow other tokens than the model wrote.
  for (const candidate of origin === 'likely' ? [] : candidates) {
    // A server with no IDs does not spell its end token.
    const key = keyOf(candidate, byId) ?? '';
    chances.set(key, (chances.get(key) ?? 0) + candidate.p);
  }
  return chances;
}

/** What `own` has more of than `other`. A token that `other` does not list gets the most that it can have there. */
function excess(own: Chances, other: Chances): number {
  const listed = [...other.values()];
  const unlisted = Math.max(0, Math.min(...listed, 1 - listed.reduce((sum, p) => sum + p)));
  return [...own].reduce((sum, [key, p]) => sum + Math.max(0, p - (other.get(key) ?? unlisted)), 0);
}

function movementOf({ a, b }: Pair<Chances>): Movement {
  return {
    moved: Math.min(1, Math.max(excess(a, b), excess(b, a))),
    doubt: Math.max(0, 1 - (Math.max(...a.values()) + Math.max(...b.values())) / 2),
  };
}

/** Every shared position with probabilities on both sides. `fork` is the last of them, if the turns part there. */
export function movements(
  { a, b }: Pair<AnalysedTurn>,
  { divergence, alignedBy }: Pick<Comparison, 'divergence' | 'alignedBy'>,
): { along: Movement[]; fork?: Fork } {
  const byId = alignedBy === 'tokens';
  const along: Movement[] = [];
  const count = Math.min(a.tokens.count, b.tokens.count);
  // Where they part among withheld tokens, all that follows the gap has another past.
  const isPast = (index: number): boolean =>
    divergence !== null &&
    (index > (divergence.a.index ?? Infinity) || a.tokens.at(index).start > divergence.offset);
  for (let index = 0; index < count && !isPast(index); index++) {
    const [left, right] = [a.tokens.detail(index), b.tokens.detail(index)];
    if (left.origin === 'withheld' || right.origin === 'withheld') continue;
    const chosen = { a: keyOf(left, byId) ?? '', b: keyOf(right, byId) ?? '' };
    const isFork = index === divergence?.a.index && index === divergence.b.index;
    if (chosen.a !== chosen.b && !isFork) break;
    const chances = { a: chancesOf(left, byId), b: chancesOf(right, byId) };
    if (chances.a.size === 0 || chances.b.size === 0) continue;
    const movement = movementOf(chances);
    along.push(movement);
    if (chosen.a !== chosen.b) return { along, fork: { ...movement, chances, chosen } };
  }
  return { along };
}
