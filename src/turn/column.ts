type Numbers = Int32Array | Float32Array | Float64Array | Uint8Array;

/** Up to this length a column grows fast, since each new array costs more than its unused room. */
const SMALL = 2048;
const PAGE_BITS = 16;
const PAGE = 2 ** PAGE_BITS;

/**
 * A growing list of numbers. A million tokens as objects would take ten times the memory.
 * A long one is held in pages, since each copy to a larger array would linger until the next full collection.
 */
export class Column {
  length = 0;
  private readonly pages: Numbers[];
  private last: Numbers;

  constructor(private readonly Kind: new (length: number) => Numbers) {
    this.pages = [(this.last = new Kind(8))];
  }

  push(value: number): void {
    const at = this.length % PAGE;
    if (at === 0 && this.length > 0) this.pages.push((this.last = new this.Kind(PAGE)));
    else if (at === this.last.length) {
      const larger = new this.Kind(Math.min(PAGE, Math.max(at * 2, Math.min(at * 16, SMALL))));
      larger.set(this.last);
      this.pages[0] = this.last = larger;
    }
    this.last[at] = value;
    this.length++;
  }

  get(index: number): number {
    return this.pages[index >>> PAGE_BITS]?.[index % PAGE] ?? NaN;
  }

  set(index: number, value: number): void {
    const page = this.pages[index >>> PAGE_BITS];
    if (page) page[index % PAGE] = value;
  }
}

/** The first of these ordered ranges that ends after `offset`, or their count. */
export function firstEndingAfter(ranges: readonly { end: number }[], offset: number): number {
  return firstWhere(ranges.length, (at) => (ranges[at]?.end ?? 0) > offset);
}

/** The first index below `length` at which `holds` is true, given that it stays true from there on. */
export function firstWhere(length: number, holds: (index: number) => boolean): number {
  let low = 0;
  let high = length;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (holds(middle)) high = middle;
    else low = middle + 1;
  }
  return low;
}
