/** Each token's surprise, kept so that the strip need not ask for every token again as a turn grows. */
import type { AnalysedTurn } from '../turn/types';

const MAX_BINS = 400;
const MAX_BITS = 64;
const UNKNOWN = -1;

export class SurpriseProfile {
  withheldCount = 0;
  private bits: number[] = [];
  private layout: number | null = null;

  update({ tokens, layout }: AnalysedTurn): void {
    if (layout !== this.layout || tokens.count < this.bits.length) {
      this.bits = [];
      this.withheldCount = 0;
      this.layout = layout;
    }
    for (let index = this.bits.length; index < tokens.count; index++) {
      const { p, origin } = tokens.at(index);
      this.bits.push(p === null ? UNKNOWN : Math.min(MAX_BITS, Math.max(0, -Math.log2(p))));
      if (origin === 'withheld') this.withheldCount++;
    }
  }

  /** The greatest of each bin, because an average would hide the one token that matters. */
  bins(): (number | null)[] {
    const { bits } = this;
    const count = Math.min(bits.length, MAX_BINS);
    return Array.from({ length: count }, (_, bin) => {
      const end = Math.floor(((bin + 1) * bits.length) / count);
      let most = UNKNOWN;
      for (let index = Math.floor((bin * bits.length) / count); index < end; index++) {
        most = Math.max(most, bits[index] ?? UNKNOWN);
      }
      return most === UNKNOWN ? null : Math.round(most * 100) / 100;
    });
  }
}
