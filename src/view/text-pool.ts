/**
 * Stores long texts that mostly repeat each other, such as an agent's prompts. Their content decides where they are
 * cut into chunks, so a change anywhere costs only the chunks around it.
 */

/** Runs of neighbouring chunks. */
export type PooledText = [first: number, count: number][];

const MIN_CHUNK = 64;
const MAX_CHUNK = 4096;
/** A cut comes about once in 2 ** 9 characters. */
const CUT_BITS = 9;

function chunkEnd(text: string, start: number): number {
  const limit = Math.min(text.length, start + MAX_CHUNK);
  // The shift leaves only the last 32 characters in the hash.
  for (let at = start, hash = 0; at < limit; at++) {
    hash = ((hash << 1) + Math.imul(text.charCodeAt(at), 0x9e3779b1)) | 0;
    if (hash >>> (32 - CUT_BITS) === 0 && at - start >= MIN_CHUNK) return at + 1;
  }
  return limit;
}

export class TextPool {
  readonly chunks: string[] = [];
  private readonly places = new Map<string, number>();

  add(text: string): PooledText {
    const runs: PooledText = [];
    for (let start = 0, end: number; start < text.length; start = end) {
      end = chunkEnd(text, start);
      const place = this.placeOf(text.slice(start, end));
      const last = runs.at(-1);
      if (last && last[0] + last[1] === place) last[1]++;
      else runs.push([place, 1]);
    }
    return runs;
  }

  private placeOf(slice: string): number {
    const known = this.places.get(slice);
    if (known !== undefined) return known;
    // A slice would keep its whole text alive.
    const chunk = structuredClone(slice);
    this.places.set(chunk, this.chunks.length);
    return this.chunks.push(chunk) - 1;
  }
}

export function pooledText(chunks: readonly string[], runs: PooledText): string {
  return runs.flatMap(([first, count]) => chunks.slice(first, first + count)).join('');
}
