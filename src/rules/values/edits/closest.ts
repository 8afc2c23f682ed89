/** Finds the passage of a text that a faulty copy was made from. */

export interface Passage {
  view: string;
  start: number;
  end: number;
  /** How many characters must change. */
  distance: number;
}

const SEEDS = 24;
const MAX_HITS = 30;
const PLACES_TRIED = 4;
const MAX_DISTANCE = 120;
/** A copy with more than this share changed is another text. */
const MAX_SHARE = 0.2;

interface VotedStart {
  view: string;
  start: number;
  votes: number;
}

/** Where the copy may start, going by the short pieces of it that are intact. */
function placesIn(view: string, copy: string): VotedStart[] {
  const length = Math.min(16, Math.floor(copy.length / 3));
  const step = Math.max(2, Math.floor(copy.length / SEEDS));
  const votes = new Map<number, number>();
  for (let from = 0; from + length <= copy.length; from += step) {
    const seed = copy.slice(from, from + length);
    if (seed.trim().length < length / 2) continue;
    let at = view.indexOf(seed);
    for (let hits = 0; at !== -1 && hits < MAX_HITS; hits++, at = view.indexOf(seed, at + 1))
      votes.set(at - from, (votes.get(at - from) ?? 0) + 1);
  }
  return [...votes].map(([start, count]) => ({ view, start, votes: count }));
}

/** Edit distance with both ends of the passage free, within `reach` of the place. */
function align(copy: string, { view, start }: VotedStart, reach: number): Passage {
  const width = 2 * reach + 1;
  const origin = start - reach;
  const inView = (at: number): boolean => at >= 0 && at <= view.length;
  // Cell `k` of row `i` is the best match of `i` characters that ends at `origin + i + k`.
  const costs = Array.from({ length: width }, (_, k) => (inView(origin + k) ? 0 : Infinity));
  const starts = costs.map((_, k) => origin + k);
  for (let i = 1; i <= copy.length; i++) {
    for (let k = 0; k < width; k++) {
      const end = origin + i + k;
      const kept = (costs[k] ?? Infinity) + (copy[i - 1] === view[end - 1] ? 0 : 1);
      const added = k + 1 < width ? (costs[k + 1] ?? Infinity) + 1 : Infinity;
      const lost = k > 0 ? (costs[k - 1] ?? Infinity) + 1 : Infinity;
      const best = Math.min(kept, added, lost);
      starts[k] = starts[best === kept ? k : best === added ? k + 1 : k - 1] ?? 0;
      costs[k] = inView(end) ? best : Infinity;
    }
  }
  const distance = Math.min(...costs);
  const k = costs.lastIndexOf(distance);
  return { view, start: starts[k] ?? 0, end: origin + copy.length + k, distance };
}

/** Of equally close passages, the one in the earliest view. */
export function closestPassage(copy: string, views: readonly string[]): Passage | null {
  const reach = Math.min(MAX_DISTANCE, Math.floor(copy.length * MAX_SHARE));
  const passages = views
    .flatMap((view) => placesIn(view, copy))
    .sort((a, b) => b.votes - a.votes)
    .slice(0, PLACES_TRIED)
    .map((place) => align(copy, place, reach));
  return (
    passages.filter(({ distance }) => distance <= reach).sort((a, b) => a.distance - b.distance)[0] ?? null
  );
}
