import type { TextRange } from '../dialects/types';
import { END_TOKEN_TEXTS } from '../grammar/end-tokens';
import { GrammarTracker } from '../grammar/tracker';
import type { GrammarPosition, GrammarState, GrammarToken } from '../grammar/types';
import type { GrammarRecord } from '../trace/records';
import { samePiece } from '../trace/piece';
import { WITHHELD, type TokenLog } from './token-log';
import type { TurnText } from './turn-text';

const KEPT_TOKENS = 200_000;
const sharedTokens = new Map<number, GrammarToken>();

/** One object for a token in every turn, so that what a grammar has learnt about it carries over. */
function sharedToken(token: GrammarToken): GrammarToken {
  if (token.id === null) return token;
  const known = sharedTokens.get(token.id);
  if (known?.endsGeneration === token.endsGeneration && samePiece(known.piece, token.piece)) return known;
  if (sharedTokens.size >= KEPT_TOKENS) sharedTokens.clear();
  sharedTokens.set(token.id, token);
  return token;
}

export interface WalkOptions {
  /** The text of tokens that end generation. */
  endTexts: ReadonlySet<string>;
  /** Recent builds keep a lazy grammar asleep inside reasoning. */
  sleepsInReasoning: boolean;
  /** Implied text has the model's own markers. Without a dialect it could miss a trigger. */
  trustImplied: boolean;
}

const WRONG_GUESS =
  "The grammar state is unknown, because this turn's tokens do not fit the grammar of an earlier turn, which stood in for its own.";

/** Runs the grammar over a turn's tokens, and keeps where it stood before each. */
export class GrammarWalk {
  /** The token that the grammar forbids, where nothing that was implied leads up to it. */
  violation: number | null = null;
  /** From this position on, the state rests on implied text. */
  firstInferred = Infinity;
  /** Observed tokens contradicted a state that rested on a guess. */
  misfit = false;
  /** From this offset of the text on, only some builds have woken the grammar. */
  doubtfulFrom = Infinity;
  /** The offset of the first value that the client got in a call. By then the server's grammar was awake. */
  awakeAt = Infinity;
  private readonly tracker: GrammarTracker;
  private readonly positions: (GrammarPosition | null)[] = [];
  /** Positions in a gap, or inside a character whose first bytes are unknown: no place, and no verdicts. */
  private readonly unjudged = new Set<number>();
  private readonly tokens = new Map<number, GrammarToken>();
  private lastImplied = 0;
  private offset = 0;
  private rangeIndex = 0;
  private inReasoning = false;

  constructor(
    private readonly grammar: GrammarRecord,
    private readonly log: TokenLog,
    private readonly options: WalkOptions,
  ) {
    this.tracker = new GrammarTracker(grammar);
  }

  get problem(): string | null {
    return this.misfit && this.grammar.source === 'earlier-turn' ? WRONG_GUESS : this.tracker.problem;
  }

  state(index: number): GrammarState {
    if (this.violation !== null && index >= this.violation) return 'violated';
    return this.positions[index]?.state ?? 'unknown';
  }

  /** `null` where candidates cannot be judged. */
  position(index: number): GrammarPosition | null {
    return this.unjudged.has(index) ? null : (this.positions[index] ?? null);
  }

  token(reference: number): GrammarToken {
    const { id, piece } = this.log.vocabulary.entry(reference);
    let token = this.tokens.get(reference);
    if (token === undefined || !samePiece(token.piece, piece)) {
      const endsGeneration =
        typeof piece === 'string' && (END_TOKEN_TEXTS.has(piece) || this.options.endTexts.has(piece));
      token = sharedToken({ id, piece, endsGeneration });
      this.tokens.set(reference, token);
    }
    return token;
  }

  /** `stoppedByModel` says that the last token, whatever its text, ended generation. */
  advance(text: TurnText, reasoning: readonly TextRange[], stoppedByModel: boolean): void {
    while (this.positions.length < text.count) {
      const index = this.positions.length;
      if (this.misfit) {
        this.positions.push(null);
        continue;
      }
      const gap = this.log.rowAt(index) === WITHHELD ? text.gapAt(index) : null;
      if (gap === null) this.step(index, text, reasoning, stoppedByModel && index === text.count - 1);
      else {
        const before = this.tracker.position;
        this.imply(text, reasoning, gap.end, true);
        // Where the state changed inside the gap, nothing says at which of its tokens.
        // Nor does the message account for the last tokens of a turn that was cut off, or that it has no text for.
        const unaccounted = index + gap.count === text.count && (!stoppedByModel || gap.start === gap.end);
        const steady =
          before.state === 'none' || (before.state === this.tracker.position.state && !unaccounted);
        for (let at = 0; at < gap.count; at++) {
          this.unjudged.add(this.positions.length);
          this.positions.push(steady || at === 0 ? before : null);
        }
      }
    }
  }

  private step(index: number, text: TurnText, reasoning: readonly TextRange[], isLast: boolean): void {
    const { log, tracker } = this;
    const row = log.rowAt(index);
    const end = text.ends.get(index);
    this.imply(text, reasoning, text.starts.get(index), false);
    this.followReasoning(reasoning);
    const { position } = tracker;
    // The implied text lacks the trigger, so it is not in the model's dialect.
    if (
      end > this.awakeAt &&
      position.state === 'waiting' &&
      !this.inReasoning &&
      this.firstInferred <= index
    ) {
      this.misfit = true;
      this.positions.fill(null, this.firstInferred).push(null);
      return;
    }
    let token = this.token(log.reference(row));
    const asEnd = isLast ? { ...token, endsGeneration: true } : null;
    if (asEnd && token.piece === null) token = asEnd;
    else if (asEnd && position.permission(token) === 'masked' && position.permission(asEnd) === 'allowed') {
      // A model can have end tokens that nothing names.
      this.tokens.set(log.reference(row), (token = asEnd));
    }

    const lostStart = log.wholeCharacter(row) !== undefined && log.entry(log.rowAt(index - 1)).piece === null;
    if (lostStart || this.mayEndCharacter(index, token)) this.unjudged.add(index);
    this.positions.push(lostStart ? position : tracker.positionBefore(token));
    if (lostStart || (token.piece === null && end > this.offset)) {
      this.imply(text, reasoning, end, false);
      return;
    }
    this.offset = end;
    if (token.piece === null && log.wholeCharacter(log.rowAt(index + 1)) !== undefined) return;
    tracker.accept(token);
    if (tracker.position.state !== 'violated' || this.violation !== null) return;
    const guessed = this.grammar.source === 'earlier-turn';
    // Without exact positions, tokens may have been withheld unnoticed.
    if (!guessed && this.firstInferred > index && log.positionsExact && end <= this.doubtfulFrom)
      this.violation = index;
    else {
      this.misfit = true;
      this.positions.fill(null, guessed ? 0 : this.lastImplied);
    }
  }

  /** The end of a split character arrives with the whole character's text. Only a token's own candidates tell them apart. */
  private mayEndCharacter(index: number, { id, piece }: GrammarToken): boolean {
    const { log } = this;
    const followsGap = !log.positionsExact || (index > 0 && log.rowAt(index - 1) === WITHHELD);
    if (!followsGap || typeof piece !== 'string' || !/\P{ASCII}/u.test(piece)) return false;
    return !log
      .candidates(log.rowAt(index))
      .some(({ reference }) => log.vocabulary.entry(reference).id === id);
  }

  /** Carries the state over the text up to `end`, in parts, since reasoning can end inside it. */
  private imply(text: TurnText, reasoning: readonly TextRange[], end: number, isGap: boolean): void {
    if (end === this.offset && !isGap) return;
    const index = this.positions.length;
    this.firstInferred = Math.min(this.firstInferred, index);
    this.lastImplied = index;
    if (end === this.offset) this.tracker.acceptBlank();
    if (!this.options.trustImplied && end > this.offset) this.tracker.acceptImplied(null);
    while (this.offset < end) {
      const stop = Math.min(end, this.followReasoning(reasoning));
      this.tracker.acceptImplied(text.text.slice(this.offset, stop));
      this.offset = stop;
    }
  }

  /** Tells the tracker whether the walk is inside reasoning, and gives the offset at which that next changes. */
  private followReasoning(reasoning: readonly TextRange[]): number {
    if (!this.options.sleepsInReasoning) return Infinity;
    while ((reasoning[this.rangeIndex]?.end ?? Infinity) <= this.offset) this.rangeIndex++;
    const { start, end } = reasoning[this.rangeIndex] ?? { start: Infinity, end: Infinity };
    const inside = start <= this.offset;
    if (inside !== this.inReasoning) this.tracker.setReasoning(inside);
    this.inReasoning = inside;
    return inside ? end : start;
  }
}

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
    const permission = walk?.position(index)?.permission(walk.token(favourite.reference)) ?? 'unknown';
    return permission === 'masked' || (permission === 'unknown' && favourite.logprob > HALF - 1e-5);
  }
}
