/** Carries a position over text whose tokens were not seen, and whose layout whitespace may be wrong. */
import type { GrammarTrigger } from '../trace/records';
import { STEPS_PER_CHAR, TOO_AMBIGUOUS } from './automaton';
import { GrammarProblem, type Budget } from './budget';
import type { MatchPosition } from './position';
import type { GrammarToken } from './types';

const LAYOUT = [' ', '\n', '\t', '\r'];
/** Places tried after the first refusal, besides a few for each character. */
const REPAIR_ATTEMPTS = 2_000;
const ATTEMPTS_PER_CHAR = 8;
const MAX_ENDINGS = 48;
/** The ID of text that is none of the tokens that the grammar names. */
const OTHER_ID = -1;

const asciiTokens = Array.from({ length: 128 }, (_, code) => textToken(String.fromCharCode(code), OTHER_ID));

function textToken(piece: string, id: number | null): GrammarToken {
  return { id, piece, endsGeneration: false };
}

export function isLayout(char: string): boolean {
  return LAYOUT.includes(char);
}

interface PartialMatch {
  at: number;
  position: MatchPosition;
}

export class ImpliedReader {
  /** Token triggers are the only place where an ID comes with its text. */
  private readonly textOfId = new Map<number, string>();
  private readonly padded = new WeakMap<MatchPosition, MatchPosition[]>();

  constructor(
    triggers: GrammarTrigger[],
    private readonly budget: Budget,
  ) {
    for (const { kind, token, value } of triggers) {
      if (kind === 'token' && token !== undefined && value) this.textOfId.set(token, value);
    }
  }

  /** Reads the text as it stands. `null` if the grammar refuses it. */
  exact(from: MatchPosition, text: string): MatchPosition | null | 'unknown' {
    let attempt: PartialMatch = { at: 0, position: from };
    while (attempt.at < text.length) {
      const next = this.advance(attempt, text);
      if (next === null || next === 'unknown') return next;
      attempt = next;
    }
    return attempt.position;
  }

  /** Reads the text with the fewest changes to its whitespace that make it fit, and make `following` fit after it. */
  tolerant(from: MatchPosition, text: string, following?: GrammarToken): MatchPosition | null {
    const fits = (position: MatchPosition): boolean =>
      !following || position.permission(following) === 'allowed';
    const exact = this.exact(from, text);
    if (exact === 'unknown') return null;
    if (exact && fits(exact)) return exact;

    const seen = new Map<MatchPosition, Set<number>>();
    let left = REPAIR_ATTEMPTS + ATTEMPTS_PER_CHAR * text.length;
    for (let round: PartialMatch[] = [{ at: 0, position: from }]; round.length > 0;) {
      const edited: PartialMatch[] = [];
      // The latest change comes first, being the nearest to the refusal.
      for (let attempt of round.reverse()) {
        const earlier = edited.length;
        for (;;) {
          const { at, position } = attempt;
          const offsets = seen.get(position) ?? new Set();
          if (offsets.has(at)) break;
          seen.set(position, offsets.add(at));
          if (left-- === 0) return null;
          if (at === text.length && fits(position)) return position;
          const next = at < text.length ? this.advance(attempt, text) : null;
          if (next === 'unknown') break;
          const atLayout = isLayout(text.charAt(at));
          // Only the last whitespace before a refusal is to blame. Changing more can make a call pass for free text.
          if (atLayout && next && !isLayout(text.charAt(at - 1))) edited.length = earlier;
          if (atLayout || !next) edited.push(...this.insertions(attempt));
          if (atLayout) edited.push({ at: at + 1, position });
          if (!next) break;
          attempt = next;
        }
      }
      round = edited;
    }
    return null;
  }

  /** The position itself, and those that more whitespace leads to. */
  withMoreLayout(from: MatchPosition): MatchPosition[] {
    const known = this.padded.get(from);
    if (known) return known;
    const found = new Set([from]);
    for (const position of found) {
      if (found.size >= MAX_ENDINGS) break;
      for (const inserted of this.insertions({ at: 0, position })) found.add(inserted.position);
    }
    const positions = [...found];
    this.padded.set(from, positions);
    return positions;
  }

  private insertions({ at, position }: PartialMatch): PartialMatch[] {
    return LAYOUT.flatMap((char) => {
      const next = this.advance({ at: 0, position }, char);
      return next === null || next === 'unknown' ? [] : [{ at, position: next.position }];
    });
  }

  private advance({ at, position }: PartialMatch, text: string): PartialMatch | null | 'unknown' {
    const token = this.tokenAt(position, text, at);
    const { next, cost } = position.transition(token);
    if (cost === Infinity) throw new GrammarProblem(TOO_AMBIGUOUS);
    // A refused character is no progress, so it earns nothing.
    this.budget.spend(next ? cost : cost + STEPS_PER_CHAR);
    return next === null || next === 'unknown'
      ? next
      : { at: at + (token.piece?.length ?? 1), position: next };
  }

  /** The text of a token terminal that may come next counts as that token, and any other character as one token. */
  private tokenAt(position: MatchPosition, text: string, at: number): GrammarToken {
    let id: number | null = OTHER_ID;
    for (const { terminal } of position.cursor.set.tokenStacks) {
      const named = terminal.token;
      const spelling = typeof named === 'string' ? named : this.textOfId.get(named);
      if (spelling === undefined) id = null;
      else if (text.startsWith(spelling, at))
        return textToken(spelling, typeof named === 'number' ? named : null);
    }
    const code = text.codePointAt(at) ?? 0;
    return (id === null ? undefined : asciiTokens[code]) ?? textToken(String.fromCodePoint(code), id);
  }
}
