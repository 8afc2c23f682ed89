/** Searches that take few tests where what holds for some items also holds for more of them. */

/** The fewest of `items` for which `holds` is true, given that it is for all. Earlier items are preferred. */
export async function fewest<T>(
  items: readonly T[],
  holds: (some: readonly T[]) => Promise<boolean>,
): Promise<T[]> {
  const inOrder = (some: readonly T[]): T[] => items.filter((item) => some.includes(item));
  const needed: T[] = [];
  for (let left = items; left.length > 0 && !(await holds(inOrder(needed)));) {
    const from = left;
    const length = await shortest(from.length, (count) =>
      holds(inOrder([...needed, ...from.slice(0, count)])),
    );
    needed.push(...from.slice(length - 1, length));
    left = from.slice(0, length - 1);
  }
  return inOrder(needed);
}

/** The least length from 1 on for which `holds` is true, given that it is for `most`. */
export async function shortest(most: number, holds: (length: number) => Promise<boolean>): Promise<number> {
  let [low, high] = [1, most];
  while (low < high) {
    const middle = Math.floor((low + high) / 2);
    if (await holds(middle)) high = middle;
    else low = middle + 1;
  }
  return low;
}
