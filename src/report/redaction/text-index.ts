const HEAD = 3;

function headHash(text: string, at: number, length: number): number {
  let hash = length;
  for (let step = 0; step < length; step++) hash = (Math.imul(hash, 131) + text.charCodeAt(at + step)) | 0;
  return hash & 0xfffff;
}

/** Finds many texts in one pass, so that thousands of secrets cost little more than one. */
export class TextIndex<Value> {
  private readonly values = new Map<string, Value>();
  private readonly lengths = new Map<number, Set<number>>();
  private readonly heads = new Set<number>();

  /** The first value for a text stays. */
  add(text: string, value: Value): void {
    if (text === '' || this.values.has(text)) return;
    this.values.set(text, value);
    const head = Math.min(HEAD, text.length);
    const hash = headHash(text, 0, head);
    this.heads.add(head);
    this.lengths.set(hash, (this.lengths.get(hash) ?? new Set<number>()).add(text.length));
  }

  search(text: string, found: (start: number, end: number, value: Value) => void): void {
    for (const head of this.heads) {
      for (let at = 0; at + head <= text.length; at++) {
        const lengths = this.lengths.get(headHash(text, at, head));
        if (lengths === undefined) continue;
        for (const length of lengths) {
          const value = at + length <= text.length ? this.values.get(text.slice(at, at + length)) : undefined;
          if (value !== undefined) found(at, at + length, value);
        }
      }
    }
  }
}
