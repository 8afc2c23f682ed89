/** Which of a turn's text no token shows. Implied text is made from the parsed message, so it cannot contradict that. */
import type { TextRange } from '../../dialects/types';
import { firstWhere } from '../column';
import type { TurnContext } from '../context';

/** In order. A range is empty where nothing implies what was there. */
export function unseenRanges({ turn, evidence: { log }, reading }: TurnContext): TextRange[] {
  const { tokens, text } = turn;
  if (!log.hasObserved) return turn.textInferred ? [{ start: 0, end: text.length }] : [];
  if (!reading.text.hasImplied && turn.unknownTokens === 0) return [];
  const ranges: TextRange[] = [];
  let seenTo = 0;
  let skipped = 0;
  for (let index = 0; index < tokens.count; index++) {
    const { piece, start, end } = tokens.at(index);
    if (piece === null) {
      skipped++;
      continue;
    }
    // The last token of a split character brings all of it, so the tokens of its first bytes hide nothing.
    if (start > seenTo || skipped > log.bytesBefore(log.rowAt(index)))
      ranges.push({ start: seenTo, end: start });
    seenTo = end;
    skipped = 0;
  }
  if (skipped > 0 || seenTo < text.length) ranges.push({ start: seenTo, end: text.length });
  return ranges;
}

/** Where tokens come with no positions, some may be missing from anywhere. */
function hasUnplacedGaps({ turn, evidence: { log, reply }, reading }: TurnContext): boolean {
  if (log.positionsExact) return false;
  const { gaps, hasImplied } = reading.text;
  if (reply.streamed && hasImplied) return true;
  const missing = gaps.reduce((sum, { count }) => sum + count, 0);
  if (missing === 0) return false;
  // Each byte of a character but its last may have been a token that was not listed.
  return missing > new TextEncoder().encode(turn.text).length - Array.from(turn.text).length;
}

export class SeenText {
  /** The model may have written more than the text has, at any place. */
  readonly mayLackText: boolean;
  private readonly unseen: TextRange[];

  constructor(context: TurnContext) {
    const { gaps, hasImplied } = context.reading.text;
    this.unseen = hasImplied || gaps.length > 0 ? unseenRanges(context) : [];
    this.mayLackText = hasUnplacedGaps(context);
  }

  /** No gap is in it, or at its ends. */
  covers({ start, end }: TextRange): boolean {
    const { unseen } = this;
    const next = unseen[firstWhere(unseen.length, (at) => (unseen[at]?.end ?? 0) >= start)];
    return next === undefined || next.start > end;
  }

  /** What is not in this range was not written there. */
  isWhole(range: TextRange): boolean {
    return !this.mayLackText && this.covers(range);
  }
}
