import type { GrammarWalk } from './grammar-walk';
import { WITHHELD, type TokenLog } from './token-log';

const HALF = Math.log(0.5);

/** The positions at which a grammar may have kept the model's favourite out. Each token is looked at once. */
export class Contests {
  readonly positions: number[] = [];
  private read = 0;

  constructor(
    private readonly log: TokenLog,
    private readonly walk: GrammarWalk | null,
  ) {}

  advance(count: number): void {
    for (; this.read < count; this.read++) if (this.isContested(this.read)) this.positions.push(this.read);
  }

  private isContested(index: number): boolean {
    const { log, walk } = this;
    const row = log.rowAt(index);
    if (log.refusals.has(index)) return true;
    const favourite = row === WITHHELD || log.logprob(row) > HALF + 1e-5 ? null : log.favourite(row);
    if (favourite === null || favourite.reference === log.reference(row)) return false;
    const verdict = walk?.position(index)?.verdict(walk.token(favourite.reference)) ?? 'unknown';
    return verdict === 'masked' || (verdict === 'unknown' && favourite.logprob > HALF - 1e-5);
  }
}
