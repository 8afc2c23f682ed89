/** Where two turns part. Layout that is only implied by a parsed message is a guess, and so never a difference. */
import { firstWhere } from '../turn/column';
import type { AnalysedTurn } from '../turn/types';
import { pieceLabel, samePiece } from '../trace/piece';
import type { Pair } from './types';

export interface Place {
  offset: number;
  token: number | null;
}

const SAMPLED_TOKENS = 300;

/** Whether IDs mean the same on both sides: some agree, and none is spelled in two ways. */
export function shareTokenizer({ a, b }: Pair<AnalysedTurn>): boolean {
  const [first, second] = [a, b].map(({ tokens }) =>
    Array.from({ length: Math.min(tokens.count, SAMPLED_TOKENS) }, (_, index) => tokens.detail(index))
      .flatMap((token) => [token, ...token.candidates].slice(token.candidates.length > 0 ? 1 : 0))
      .flatMap(({ id, piece }) => (id === null || piece === null ? [] : [[id, pieceLabel(piece)] as const])),
  );
  const pieces = new Map(first);
  const ids = new Map(first?.map(([id, piece]) => [piece, id]));
  const shared = (second ?? []).filter(([id, piece]) => pieces.has(id) || ids.has(piece));
  return shared.length > 0 && shared.every(([id, piece]) => pieces.get(id) === piece);
}

function spanAt({ spans }: AnalysedTurn, offset: number): number {
  return firstWhere(spans.length, (at) => (spans[at]?.end ?? 0) > offset);
}

/** The next character that the client would receive, from `offset` on. */
function nextData(turn: AnalysedTurn, offset: number): number {
  for (let at = spanAt(turn, offset), span = turn.spans[at]; span; span = turn.spans[++at]) {
    if (span.kind === 'marker' || span.kind === 'syntax') continue;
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
    turn.spans[spanAt(turn, offset)]?.start === offset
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

function byText({ a, b }: Pair<AnalysedTurn>): Pair<Place> | null {
  let [i, j] = [0, 0];
  for (let skipped = false; ; skipped = true) {
    const from = i;
    while (i < a.text.length && a.text[i] === b.text[j]) [i, j] = [i + 1, j + 1];
    const [nextA, nextB] = [nextData(a, i), nextData(b, j)];
    const onlyLayoutLeft = nextA === a.text.length && nextB === b.text.length;
    if (onlyLayoutLeft && (i === a.text.length || j === b.text.length)) return null;
    const unsure = a.dialect !== b.dialect || isGuessed(a, i) || isGuessed(b, j);
    if (unsure && isBetweenData(a, i) && isBetweenData(b, j) && (nextA > i || nextB > j)) {
      [i, j] = [nextA, nextB];
      continue;
    }
    // After skipped layout, one side's token may begin with a delimiter that is a token of its own on the other.
    const straddles = (turn: AnalysedTurn, at: number): boolean =>
      turn.tokens.count > 0 && turn.tokens.indexAt(at - 1) === turn.tokens.indexAt(at);
    const back =
      skipped && i === from && a.dialect === b.dialect && straddles(a, i) !== straddles(b, j) ? 1 : 0;
    const place = (turn: AnalysedTurn, at: number): Place => ({
      offset: at,
      token: turn.tokens.indexAt(at - back),
    });
    return { a: place(a, i), b: place(b, j) };
  }
}

/** The same text in other tokens comes first, since the model goes on differently from there. */
function byTokens({ a, b }: Pair<AnalysedTurn>, before: Pair<Place> | null): Pair<Place> | null {
  for (let index = 0; index < Math.min(a.tokens.count, b.tokens.count); index++) {
    const [left, right] = [a.tokens.at(index), b.tokens.at(index)];
    if (left.start > (before?.a.offset ?? Infinity) || left.id === null || right.id === null) continue;
    if (left.start !== right.start) break;
    if (left.id !== right.id && !samePiece(left.piece, right.piece ?? ''))
      return { a: { offset: left.start, token: index }, b: { offset: right.start, token: index } };
  }
  return null;
}

export function firstDifference(turns: Pair<AnalysedTurn>, sameTokenizer: boolean): Pair<Place> | null {
  const inText = byText(turns);
  return (sameTokenizer ? byTokens(turns, inText) : null) ?? inText;
}
