/** The stretches of a text that are replaced. */
import type { TextRange } from '../../dialects/types';
import type { Secret } from './secret';

export interface Cut extends TextRange {
  secret: Secret | null;
  /** For a cut that hides no one secret. */
  placeholder?: string;
}

/** Cuts that lie wholly inside a text that the user keeps are not made. */
export function outside(cuts: Cut[], kept: TextRange[]): Cut[] {
  kept.sort((a, b) => a.start - b.start);
  let next = 0;
  let reach = -1;
  return cuts
    .sort((a, b) => a.start - b.start)
    .filter(({ start, end }) => {
      for (; (kept[next]?.start ?? Infinity) <= start; next++) reach = Math.max(reach, kept[next]?.end ?? -1);
      return end > reach;
    });
}

/** Overlapping cuts become one, under the longest secret. */
export function merged(cuts: Cut[]): Cut[] {
  const result: Cut[] = [];
  for (const cut of cuts.sort((a, b) => a.start - b.start || b.end - a.end)) {
    const last = result.at(-1);
    if (last === undefined || cut.start >= last.end) result.push({ ...cut });
    else last.end = Math.max(last.end, cut.end);
  }
  return result;
}

/** Gives each piece of a text what is left of it. A cut's placeholder goes to the first piece that can take it. */
export function cutPieces(
  text: string,
  pieces: readonly TextRange[],
  cuts: readonly Cut[],
  placeholderOf: (cut: Cut) => string,
): (string | null)[] {
  let first = 0;
  let placed = -1;
  return pieces.map(({ start, end }) => {
    while ((cuts[first]?.end ?? Infinity) <= start) first++;
    let left: string | null = null;
    let from = start;
    for (let at = first, cut = cuts[at]; cut !== undefined && cut.start < end; cut = cuts[++at]) {
      left =
        (left ?? '') + text.slice(from, Math.max(from, cut.start)) + (at > placed ? placeholderOf(cut) : '');
      placed = Math.max(placed, at);
      from = Math.min(end, cut.end);
    }
    return left === null ? null : left + text.slice(from, end);
  });
}
