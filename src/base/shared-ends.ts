/** Whole prompts are compared, and two stretches of text compare far faster than their characters do. */
const BLOCK = 512;

/** How many items two texts or lists share at their start, and how many of the rest at their end. */
export function sharedEnds(a: ArrayLike<string>, b: ArrayLike<string>): { head: number; tail: number } {
  const shorter = Math.min(a.length, b.length);
  let [head, tail] = [0, 0];
  const same = (inA: number, inB: number): boolean =>
    typeof a === 'string' && typeof b === 'string' && a.slice(inA, inA + BLOCK) === b.slice(inB, inB + BLOCK);
  while (head + BLOCK <= shorter && same(head, head)) head += BLOCK;
  while (head < shorter && a[head] === b[head]) head++;
  while (head + tail + BLOCK <= shorter && same(a.length - tail - BLOCK, b.length - tail - BLOCK))
    tail += BLOCK;
  while (head + tail < shorter && a[a.length - 1 - tail] === b[b.length - 1 - tail]) tail++;
  return { head, tail };
}
