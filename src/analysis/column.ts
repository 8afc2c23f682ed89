type Numbers = Int32Array | Float32Array | Float64Array | Uint8Array;

/** Up to this length a column grows fast, since each new array costs more than its unused room. */
const SMALL = 2048;

/** A growing list of numbers. A million tokens as objects would take ten times the memory. */
export class Column {
  length = 0;
  private items: Numbers;

  constructor(private readonly Kind: new (length: number) => Numbers) {
    this.items = new Kind(8);
  }

  push(value: number): void {
    if (this.length === this.items.length) {
      const larger = new this.Kind(Math.ceil(Math.max(this.length * 1.5, Math.min(this.length * 16, SMALL))));
      larger.set(this.items);
      this.items = larger;
    }
    this.items[this.length++] = value;
  }

  get(index: number): number {
    return this.items[index] ?? NaN;
  }

  set(index: number, value: number): void {
    this.items[index] = value;
  }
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
