/** Finds strings in a long text. A few searches scan it; many share an index of its words. */

const WORDS = /[A-Za-z\d_]+|[^\0-\x7f]/g;
/** Building the index costs about as much as this many scans. */
const SCANS_BEFORE_INDEX = 200;
const MAX_FOUND = 500;

export class TextIndex {
  private scans = 0;
  private words: Map<string, number[]> | null = null;

  constructor(readonly text: string) {}

  /** The first offsets at which `value` stands without starting or ending inside a word. */
  find(value: string): number[] {
    const found: number[] = [];
    for (const at of this.candidates(value)) {
      if (!this.splitsWord(at) && !this.splitsWord(at + value.length) && found.push(at) === MAX_FOUND) break;
    }
    return found;
  }

  private splitsWord(at: number): boolean {
    return at > 0 && /^\w\w$/.test(this.text.slice(at - 1, at + 1));
  }

  private *candidates(value: string): Generator<number> {
    const { text } = this;
    let rarest: { offsets: number[]; within: number } | undefined;
    if (++this.scans > SCANS_BEFORE_INDEX) {
      const words = (this.words ??= this.indexWords());
      for (const match of value.matchAll(WORDS)) {
        const offsets = words.get(match[0]) ?? [];
        if (!rarest || offsets.length < rarest.offsets.length) rarest = { offsets, within: match.index };
      }
    }
    if (rarest) {
      for (const offset of rarest.offsets) {
        const at = offset - rarest.within;
        if (at >= 0 && text.startsWith(value, at)) yield at;
      }
    } else if (value !== '') {
      for (let at = text.indexOf(value); at !== -1; at = text.indexOf(value, at + 1)) yield at;
    }
  }

  private indexWords(): Map<string, number[]> {
    const words = new Map<string, number[]>();
    for (const { 0: word, index } of this.text.matchAll(WORDS)) {
      const offsets = words.get(word);
      if (offsets) offsets.push(index);
      else words.set(word, [index]);
    }
    return words;
  }
}
