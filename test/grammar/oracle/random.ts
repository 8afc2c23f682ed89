/** A seeded source of choices, so that a disagreement can be run again. */
export class Random {
  constructor(private state: number) {}

  /** From 0 up to, but not including, 1. */
  next(): number {
    this.state = (this.state + 0x9e3779b9) | 0;
    const mixed = Math.imul(this.state ^ (this.state >>> 16), 0x21f0aaad);
    const remixed = Math.imul(mixed ^ (mixed >>> 15), 0x735a2d97);
    return ((remixed ^ (remixed >>> 15)) >>> 0) / 2 ** 32;
  }

  chance(probability: number): boolean {
    return this.next() < probability;
  }

  between(low: number, high: number): number {
    return low + Math.floor(this.next() * (high - low + 1));
  }

  pick<Item>(items: readonly Item[]): Item {
    return items[this.between(0, items.length - 1)]!;
  }

  several<Item>(low: number, high: number, make: (index: number) => Item): Item[] {
    return Array.from({ length: this.between(low, high) }, (_, index) => make(index));
  }

  /** `lift` moves an item forward: by 1, to the front. */
  shuffled<Item>(items: readonly Item[], lift: (item: Item) => number = () => 0): Item[] {
    const keyed = items.map((item) => ({ item, key: this.next() + lift(item) }));
    return keyed.sort((a, b) => b.key - a.key).map(({ item }) => item);
  }
}
