/** Where a piece of text stands in the reply, by the dialect's spans. */
import type { AnalysedTurn } from '../turn/types';
import type { Span, SpanKind, TextRange } from '../dialects/types';
import { lastWhere } from './bisect';
import type { Spot } from './model';

const WEIGHT: Record<SpanKind, number> = {
  value: 4,
  key: 3,
  name: 3,
  reasoning: 2,
  content: 2,
  syntax: 1,
  marker: 0,
};

export function spanIndexAt(spans: readonly Span[], offset: number): number {
  const index = lastWhere(spans, (span) => span.start <= offset);
  return Math.max(0, index);
}

/** A token can straddle spans: `".` is a quote and the start of a value, and counts as the value. */
export function mainSpan(spans: readonly Span[], from: number, end: number): Span | undefined {
  let best = spans[from];
  for (let index = from + 1; best; index++) {
    const span = spans[index];
    if (!span || span.start >= end) break;
    if (WEIGHT[span.kind] > WEIGHT[best.kind]) best = span;
  }
  return best;
}

function valueType(turn: AnalysedTurn, span: Span): string {
  const values = turn.calls[span.call ?? -1]?.values ?? [];
  const value = values[lastWhere(values, ({ start }) => start <= span.start)];
  return value && value.type !== 'untyped' ? value.type : 'value';
}

function stepsTo(turn: AnalysedTurn, span: Span): string[] {
  const path = span.path.map((step) => (typeof step === 'number' ? `[${step}]` : step));
  switch (span.kind) {
    case 'reasoning':
      return ['reasoning'];
    case 'content':
      return ['answer'];
    case 'marker':
      return span.call === null ? ['marker'] : ['call', 'marker'];
    case 'name':
      return ['call', 'name'];
    case 'value':
      return ['arguments', ...path, valueType(turn, span)];
    default:
      return ['arguments', ...path, span.kind];
  }
}

/** A range with no text has no place: it would only borrow its neighbour's. */
export function placeOf(turn: AnalysedTurn, range: TextRange): { place: string[]; tool: string | null } {
  const span = mainSpan(turn.spans, spanIndexAt(turn.spans, range.start), range.end);
  if (!span || range.start >= range.end) return { place: [], tool: null };
  return { place: stepsTo(turn, span), tool: turn.calls[span.call ?? -1]?.name || null };
}

/** Negative if `a` comes first. A token with no offset stands for all of itself. */
export function compareSpots(a: Spot, b: Spot): number {
  if (a.token !== null && b.token !== null && a.token !== b.token) return a.token - b.token;
  if (a.offset !== null && b.offset !== null) return a.offset - b.offset;
  // Where a turn has both, text with no token follows the tokens.
  return Number(a.token === null) - Number(b.token === null);
}

export function inOrder(a: Spot, b: Spot): [Spot, Spot] {
  return compareSpots(a, b) <= 0 ? [a, b] : [b, a];
}
