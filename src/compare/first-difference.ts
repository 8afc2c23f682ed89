/** Where two turns part. Layout that is only implied by a parsed message is a guess, and so never a difference. */
import { firstWhere, firstEndingAfter } from '../turn/column';
import type { AnalysedTurn } from '../turn/types';
import { pieceLabel, samePiece } from '../trace/piece';
import { areInStep, endsEarly, wasCut } from './early-end';
import type { Pair } from './types';

export interface TurnPosition {
  offset: number;
  token: number | null;
  /** The turn has no more tokens. */
  ended?: true;
}

const SAMPLED_TOKENS = 300;
const CONTROL_MARKER = /^<[|｜][^<>\s]+>/;
const SIDES = [
  ['a', 'b'],
  ['b', 'a'],
] as const;

/** The IDs and texts of a turn's first tokens, or of their candidates where they have any. */
function spellings({ tokens }: AnalysedTurn): { id: number; text: string }[] {
  const found = [];
  for (let index = 0; index < Math.min(tokens.count, SAMPLED_TOKENS); index++) {
    const token = tokens.detail(index);
    for (const { id, piece } of token.candidates.length > 0 ? token.candidates : [token]) {
      if (id !== null && piece !== null) found.push({ id, text: pieceLabel(piece) });
    }
  }
  return found;
}

/** Whether IDs mean the same on both sides: some agree, and none is spelled in two ways. */
export function shareTokenizer({ a, b }: Pair<AnalysedTurn>): boolean {
  const inA = spellings(a);
  const textOfId = new Map(inA.map(({ id, text }) => [id, text]));
  const texts = new Set(inA.map(({ text }) => text));
  const shared = spellings(b).filter(({ id, text }) => textOfId.has(id) || texts.has(text));
  return shared.length > 0 && shared.every(({ id, text }) => textOfId.get(id) === text);
}

/** The next character that the client would receive, from `offset` on. */
function nextData(turn: AnalysedTurn, offset: number): number {
  for (let at = firstEndingAfter(turn.spans, offset); at < turn.spans.length; at++) {
    const span = turn.spans[at];
    if (span === undefined || span.kind === 'marker' || span.kind === 'syntax') continue;
    const from = Math.max(offset, span.start);
    if (span.kind !== 'content' && span.kind !== 'reasoning') return from;
    const rest = turn.text.slice(from, span.end);
    if (rest.trim() !== '') return from > span.start ? from : span.end - rest.trimStart().length;
  }
  return turn.text.length;
}

function isBetweenData(turn: AnalysedTurn, offset: number): boolean {
  return (
    offset === turn.text.length ||
    nextData(turn, offset) > offset ||
    turn.spans[firstEndingAfter(turn.spans, offset)]?.start === offset
  );
}

function isGuessed({ tokens, textInferred }: AnalysedTurn, offset: number): boolean {
  if (textInferred) return true;
  const first = firstWhere(tokens.count, (at) => tokens.at(at).end > offset);
  if (first < tokens.count && (tokens.at(first).piece === null || tokens.at(first).start > offset))
    return true;
  // A gap for which the message implies nothing may stand here too.
  const before = first > 0 ? tokens.at(first - 1) : null;
  return before?.piece === null && before.start === offset;
}

function skipEqualText({ a, b }: Pair<AnalysedTurn>, from: Pair<number>): Pair<number> {
  let length = 0;
  while (from.a + length < a.text.length && a.text[from.a + length] === b.text[from.b + length]) length++;
  return { a: from.a + length, b: from.b + length };
}

/** One text is over, and the other has only layout left. */
function isOver({ a, b }: Pair<AnalysedTurn>, at: Pair<number>): boolean {
  const onlyLayoutLeft = nextData(a, at.a) === a.text.length && nextData(b, at.b) === b.text.length;
  return onlyLayoutLeft && (at.a === a.text.length || at.b === b.text.length);
}

/** Where the data goes on, if the texts part in layout that is guessed or is of two dialects. */
function skipUnsureLayout({ a, b }: Pair<AnalysedTurn>, at: Pair<number>): Pair<number> | null {
  const isUnsure = a.dialect !== b.dialect || isGuessed(a, at.a) || isGuessed(b, at.b);
  if (!isUnsure || !isBetweenData(a, at.a) || !isBetweenData(b, at.b)) return null;
  const next = { a: nextData(a, at.a), b: nextData(b, at.b) };
  return next.a > at.a || next.b > at.b ? next : null;
}

/** A raw completion leaves control tokens unspelled, so one of those may be the marker that the other side has. */
function skipUnspelledMarker(turns: Pair<AnalysedTurn>, at: Pair<number>): Pair<number> | null {
  for (const [own, other] of SIDES) {
    const { tokens } = turns[own];
    const before = firstWhere(tokens.count, (index) => tokens.at(index).end > at[own]) - 1;
    const token = before < 0 ? null : tokens.at(before);
    const isUnspelled = token?.piece === null && token.origin !== 'withheld' && token.start === at[own];
    const marker = isUnspelled && CONTROL_MARKER.exec(turns[other].text.slice(at[other], at[other] + 64));
    if (marker) return { ...at, [other]: at[other] + marker[0].length };
  }
  return null;
}

function isInsideToken({ tokens }: AnalysedTurn, offset: number): boolean {
  return tokens.count > 0 && tokens.indexAt(offset - 1) === tokens.indexAt(offset);
}

/** How far before the difference `own`'s token starts, if a token of the other side starts there too; else 0. */
function sharedStart(turns: Pair<AnalysedTurn>, at: Pair<number>, own: 'a' | 'b'): number {
  const other = own === 'a' ? 'b' : 'a';
  const index = turns[own].tokens.indexAt(at[own]);
  const token = index === null ? null : turns[own].tokens.at(index);
  if (!token?.piece) return 0;
  const back = at[own] - token.start;
  const otherIndex = turns[other].tokens.indexAt(at[other] - back);
  const twin = otherIndex === null ? null : turns[other].tokens.at(otherIndex);
  const isShared = turns[other].text.startsWith(
    turns[own].text.slice(token.start, at[own]),
    at[other] - back,
  );
  return twin?.piece && twin.start === at[other] - back && isShared ? back : 0;
}

function placesAt(turns: Pair<AnalysedTurn>, at: Pair<number>, followsLayout: boolean): Pair<TurnPosition> {
  const { a, b } = turns;
  // After skipped layout, one side's token may begin with a delimiter that is a token of its own on the other.
  const partsAtDelimiter =
    followsLayout && a.dialect === b.dialect && isInsideToken(a, at.a) !== isInsideToken(b, at.b);
  // The choice was made where the differing token starts, so the other side is shown at that same place.
  const back = partsAtDelimiter ? 1 : Math.max(sharedStart(turns, at, 'a'), sharedStart(turns, at, 'b'));
  const place = (turn: AnalysedTurn, offset: number): TurnPosition => {
    const token = turn.tokens.indexAt(offset - back);
    return token === null && offset === turn.text.length ? endOf(turn) : { offset, token };
  };
  return { a: place(a, at.a), b: place(b, at.b) };
}

/** A turn that the model ended may show the token that did so, with no text and with its candidates. */
function endOf(turn: AnalysedTurn): TurnPosition {
  const { tokens, text } = turn;
  const last = tokens.count > 0 && !wasCut(turn) ? tokens.at(tokens.count - 1) : null;
  const isEndToken = last !== null && last.origin !== 'withheld' && last.start === text.length;
  return { offset: text.length, token: isEndToken ? last.index : null, ended: true };
}

function atEarlyEnd(turns: Pair<AnalysedTurn>, at: Pair<number>): Pair<TurnPosition> | null {
  for (const [own, other] of SIDES) {
    const [short, long] = [turns[own], turns[other]];
    if (at[own] < short.text.length || !endsEarly(short, long, at[other])) continue;
    const { count } = short.tokens;
    const inStep = wasCut(short) && count < long.tokens.count && areInStep(short, long);
    const onward = { offset: at[other], token: inStep ? count : long.tokens.indexAt(at[other]) };
    return own === 'a' ? { a: endOf(short), b: onward } : { a: onward, b: endOf(short) };
  }
  return null;
}

function byText(turns: Pair<AnalysedTurn>): Pair<TurnPosition> | null {
  let at = skipEqualText(turns, { a: 0, b: 0 });
  let followsLayout = false;
  for (;;) {
    const early = atEarlyEnd(turns, at);
    if (early !== null || isOver(turns, at)) return early;
    const afterLayout = skipUnsureLayout(turns, at) ?? skipUnspelledMarker(turns, at);
    if (afterLayout === null) return placesAt(turns, at, followsLayout);
    at = skipEqualText(turns, afterLayout);
    followsLayout = at.a === afterLayout.a;
  }
}

/** The same text in other tokens comes first, since the model goes on differently from there. */
function byTokens(
  { a, b }: Pair<AnalysedTurn>,
  before: Pair<TurnPosition> | null,
): Pair<TurnPosition> | null {
  for (let index = 0; index < Math.min(a.tokens.count, b.tokens.count); index++) {
    const [left, right] = [a.tokens.at(index), b.tokens.at(index)];
    if (left.start > (before?.a.offset ?? Infinity) || left.id === null || right.id === null) continue;
    if (left.start !== right.start) break;
    if (left.id !== right.id && !samePiece(left.piece, right.piece ?? ''))
      return { a: { offset: left.start, token: index }, b: { offset: right.start, token: index } };
  }
  return null;
}

export function firstDifference(
  turns: Pair<AnalysedTurn>,
  sameTokenizer: boolean,
): Pair<TurnPosition> | null {
  const inText = byText(turns);
  return (sameTokenizer ? byTokens(turns, inText) : null) ?? inText;
}
