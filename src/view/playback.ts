/** The steps of a turn, and the time between them. */
import type { AnalysedTurn, Token } from '../turn/types';
import type { Spot } from './model';
import { goesByWords, wordAt } from './words';

export const STEADY_MS = 60;
export const LONGEST_PAUSE_MS = 1000;

export type Direction = 1 | -1;

export interface Beat {
  spot: Spot;
  /** Milliseconds after the beat before. */
  delay: number;
}

export function spotAt(turn: AnalysedTurn, offset: number): Spot {
  return { token: turn.tokens.indexAt(offset), offset };
}

export function offsetOf({ tokens }: AnalysedTurn, { token, offset }: Spot): number {
  if (offset !== null || token === null || tokens.count === 0) return offset ?? 0;
  const found = tokens.at(Math.min(token, tokens.count - 1));
  return (found.gap ?? found).start;
}

function wordSpot(turn: AnalysedTurn, offset: number): Spot | null {
  return offset < 0 || offset >= turn.text.length ? null : spotAt(turn, wordAt(turn, offset).start);
}

function tokenSpot({ tokens }: AnalysedTurn, index: number): Spot | null {
  if (index < 0 || index >= tokens.count) return null;
  return { token: tokens.at(index).gap?.first ?? index, offset: null };
}

/** The next token, gap or word. With no `from` it enters the turn from outside, and past the end it is `null`. */
export function stepFrom(turn: AnalysedTurn, from: Spot | null, direction: Direction): Spot | null {
  const { tokens, text } = turn;
  const forwards = direction > 0;
  if (goesByWords(turn)) {
    if (!from) return wordSpot(turn, forwards ? 0 : text.length - 1);
    const { start, end } = wordAt(turn, offsetOf(turn, from));
    return wordSpot(turn, forwards ? end : start - 1);
  }
  if (!from) return tokenSpot(turn, forwards ? 0 : tokens.count - 1);
  const index = from.token ?? tokens.indexAt(from.offset ?? 0) ?? tokens.count;
  const { first, count } = (index < tokens.count ? tokens.at(index).gap : null) ?? { first: index, count: 1 };
  return tokenSpot(turn, forwards ? first + count : Math.min(first, tokens.count) - 1);
}

/** A gap is one step, but its inferred text is played a word at a time. */
function nextBeat(turn: AnalysedTurn, from: Spot | null): Spot | null {
  const gapAt = (spot: Spot | null): Token['gap'] =>
    spot && spot.token !== null && spot.token < turn.tokens.count ? turn.tokens.at(spot.token).gap : null;
  const gap = gapAt(from);
  if (from && gap) {
    const { end } = wordAt(turn, offsetOf(turn, from));
    if (end > gap.start && end < gap.end) return { token: gap.first, offset: end };
  }
  const next = stepFrom(turn, from, 1);
  return next && gapAt(next) ? { ...next, offset: offsetOf(turn, next) } : next;
}

function recordedTime({ tokens }: AnalysedTurn, index: number | null): number | null {
  if (index === null || index < 0 || index >= tokens.count) return null;
  const { origin, time } = tokens.at(index);
  return origin === 'observed' ? time : null;
}

/** A reply that was not streamed has one time for all its tokens, which says nothing about their pace. */
function hasPace(turn: AnalysedTurn): boolean {
  let first: number | null = null;
  for (let index = 0; index < turn.tokens.count; index++) {
    const time = recordedTime(turn, index);
    first ??= time;
    if (time !== null && time !== first) return true;
  }
  return false;
}

export function beatsAfter(turn: AnalysedTurn, after: Spot | null, count: number): Beat[] {
  const paced = hasPace(turn);
  const beats: Beat[] = [];
  for (let spot = nextBeat(turn, after); spot && beats.length < count; spot = nextBeat(turn, spot)) {
    const [time, before] = [recordedTime(turn, spot.token), recordedTime(turn, (spot.token ?? 0) - 1)];
    const recorded = paced && time !== null && before !== null && time >= before;
    beats.push({ spot, delay: recorded ? Math.min(time - before, LONGEST_PAUSE_MS) : STEADY_MS });
  }
  return beats;
}
