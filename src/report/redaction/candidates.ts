/** Candidates can spell a secret that the model never wrote: a piece at each position, however short. */
import type { TokenLog } from '../../turn/token-log';
import { WITHHELD } from '../../turn/token-log';
import { pieceBytes, pieceLabel, type Piece } from '../../trace/piece';
import type { Secret } from './secret';

/** Bytes of a secret that neighbouring positions may not spell, and that one candidate may not be. */
const CHAIN = 5;
const ALONE = 4;
const RANKS = 10;
const KEY_START = /(?=gh[pousr]_|github_pat_|glpat-|sk-|hf_|A[KS]IA|AIza|xox[a-z]-)/g;

/** One character for each byte, so that split characters join. */
function spelling(piece: Piece): string {
  return Array.from(pieceBytes(piece), (byte) => String.fromCharCode(byte)).join('');
}

/** What the runners-up of each rank spell, since a secret may stand nowhere else. */
export function runnerUpTexts(log: TokenLog): string[] {
  const ranks = Array.from({ length: RANKS }, (): string[] => []);
  for (let index = 0; index < log.count; index++) {
    const row = log.rowAt(index);
    if (row === WITHHELD) continue;
    const others = log.candidates(row).filter(({ reference }) => reference !== log.reference(row));
    ranks.forEach((pieces, rank) =>
      pieces.push(pieceLabel(log.vocabulary.entry(others[rank]?.reference ?? -1).piece ?? '\n')),
    );
  }
  return ranks.map((pieces) => pieces.join('').replace(KEY_START, ' ').trim());
}

interface SpellingLink {
  at: number;
  option: number;
  before: SpellingLink | null;
}

export class CandidateSieve {
  private readonly stretches = new Set<string>();
  /** Every start of a stretch. */
  private readonly starts = new Set<string>();
  private readonly parts = new Set<string>();

  constructor(secrets: readonly Secret[]) {
    for (const { kind, text, lead } of secrets) {
      if (lead !== undefined) continue;
      // A mail domain or `/home/` alone tells nothing, and such words are everyday candidates.
      const telling =
        kind === 'e-mail' ? text.replace(/@.*/, '@') : kind === 'home' ? text.replace(/.*[\\/]/, '') : text;
      const bytes = spelling(telling);
      for (let at = 0; at + ALONE <= bytes.length; at++) this.parts.add(bytes.slice(at, at + ALONE));
      for (let at = 0; at === 0 || at + CHAIN <= bytes.length; at++) {
        const stretch = bytes.slice(at, at + CHAIN);
        if (stretch.length >= 3) this.stretches.add(stretch);
        for (let length = 1; length < stretch.length; length++) this.starts.add(stretch.slice(0, length));
      }
    }
  }

  /** Whether the piece, but for quotes and spaces, is part of a secret. */
  isPart(piece: Piece): boolean {
    const core = spelling(piece).replace(/^[ \t\n"'`]+|[ \t\n"'`,]+$/g, '');
    for (let at = 0; at + ALONE <= core.length; at++)
      if (!this.parts.has(core.slice(at, at + ALONE))) return false;
    return core.length >= ALONE;
  }

  /** For each position, the options that help to spell a secret together with their neighbours. */
  chained(
    count: number,
    optionsAt: (at: number) => number[],
    pieceOf: (option: number) => Piece,
  ): Map<number, Set<number>> {
    const marked = new Map<number, Set<number>>();
    const known = new Map<number, { bytes: string; ends: string[] }>();
    const describe = (option: number): { bytes: string; ends: string[] } => {
      const bytes = spelling(pieceOf(option));
      const ends = Array.from({ length: Math.min(bytes.length, CHAIN - 1) }, (_, n) => bytes.slice(-n - 1));
      const description = {
        bytes: bytes.slice(0, CHAIN - 1),
        ends: ends.filter((end) => this.starts.has(end)),
      };
      known.set(option, description);
      return description;
    };
    let open: [string, SpellingLink][] = [];
    for (let at = 0; at < count && this.stretches.size > 0; at++) {
      const next: [string, SpellingLink][] = [];
      for (const option of optionsAt(at)) {
        const { bytes, ends } = known.get(option) ?? describe(option);
        if (bytes === '') continue;
        for (const [start, before] of open) {
          let spelled = start;
          for (const byte of bytes) {
            spelled += byte;
            if (this.stretches.has(spelled))
              for (let link: SpellingLink | null = { at, option, before }; link; link = link.before)
                marked.set(link.at, (marked.get(link.at) ?? new Set<number>()).add(link.option));
            if (!this.starts.has(spelled)) break;
          }
          if (spelled.length === start.length + bytes.length && this.starts.has(spelled))
            next.push([spelled, { at, option, before }]);
        }
        for (const end of ends) next.push([end, { at, option, before: null }]);
      }
      open = next;
    }
    return marked;
  }
}
