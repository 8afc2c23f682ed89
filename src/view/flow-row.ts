/** Fills one row of Flow. Laying out and drawing both go through here, so they cannot disagree. */
import type { AnalysedTurn, Token } from '../turn/types';
import type { Span, TextRange } from '../dialects/types';
import { columnsOf, isProse } from './glyphs';
import type { BandKind } from './model';
import { mainSpan, spanIndexAt } from './places';
import { standInFor } from './runs';

export interface Band {
  kind: BandKind;
  call: number | null;
  argument: string | number | null;
}

/** Where a row starts. `token` is the first that is not wholly on earlier rows. */
export interface RowStart {
  token: number;
  offset: number;
  /** The band of the row before. */
  band: Band | null;
}

/** One row's share of a token, of a gap (by its first token), or of text with no token. */
export interface RowShare extends TextRange {
  token: Token | null;
  leads: boolean;
  column: number;
}

export interface FilledRow {
  band: Band;
  slots: RowShare[];
  next: RowStart;
}

const CELL_PADDING = 0.75;
/** Prose has only a hairline between its tokens. */
const PROSE_PADDING = 0.2;
const GAP_LABEL_COLUMNS = 15;
const NEWLINE = 10;
/** How far a row looks ahead for its key. */
export const KEY_REACH = 32;
const ANSWER: Band = { kind: 'answer', call: null, argument: null };

/** Gives `current` itself while the band goes on. Punctuation stays with the argument before it. */
function bandOf(span: Span | undefined, current: Band | null): Band {
  if (!span) return current ?? ANSWER;
  const { call } = span;
  let kind: BandKind = call === null ? 'marker' : 'call';
  let argument: Band['argument'] = null;
  if (span.kind === 'reasoning') kind = 'reasoning';
  else if (span.kind === 'content') kind = 'answer';
  else if ((span.kind === 'key' || span.kind === 'value') && span.path[0] !== undefined) {
    kind = 'argument';
    argument = span.path[0];
  } else if (span.kind !== 'name' && call !== null && current?.call === call) return current;
  const same = current?.kind === kind && current.call === call && current.argument === argument;
  return same ? current : { kind, call, argument };
}

/** A line such as `<parameter=path>` belongs to its key from the start, so that it is not cut in two. */
function keyOfLine({ text, spans }: AnalysedTurn, spanIndex: number, offset: number): Span | undefined {
  if (text.charCodeAt(offset - 1) !== NEWLINE || spans[spanIndex]?.kind !== 'syntax') return undefined;
  const next = spans[spanIndex + 1];
  const near = next?.kind === 'key' && next.start - offset <= KEY_REACH;
  return near && !text.slice(offset, next.start).includes('\n') ? next : undefined;
}

/** How far the text fits in `room` columns. A line ends after its last newline. */
function fit(text: string, start: number, end: number, room: number): { end: number; width: number } {
  let width = 0;
  let at = start;
  while (at < end) {
    const code = text.codePointAt(at) ?? 0;
    if (at > start && code !== NEWLINE && text.charCodeAt(at - 1) === NEWLINE) break;
    const columns = columnsOf(code);
    if (width + columns > room) break;
    width += columns;
    at += code > 0xffff ? 2 : 1;
  }
  return { end: Math.min(at, end), width };
}

function labelColumns(token: Token): number {
  if (token.gap) return token.gap.end > token.gap.start ? 0 : GAP_LABEL_COLUMNS;
  return token.end > token.start ? 0 : (standInFor(token)?.length ?? 0) + 1;
}

/** Text with no token borders wraps after a space or between two markers, if it can. */
function wordBorder(text: string, start: number, end: number): number {
  const part = text.slice(start, end);
  return start + Math.max(part.lastIndexOf(' '), part.lastIndexOf('><')) + 1;
}

export function atEnd(turn: AnalysedTurn, cursor: Pick<RowStart, 'token' | 'offset'>): boolean {
  return cursor.token >= turn.tokens.count && cursor.offset >= turn.text.length;
}

/** Always takes something, however narrow the row. */
export function fillRow(turn: AnalysedTurn, from: RowStart, columns: number): FilledRow {
  const { text, spans, tokens } = turn;
  const slots: RowShare[] = [];
  let { token: index, offset, band } = from;
  let spanIndex = spanIndexAt(spans, offset);
  let column = 0;

  while (index < tokens.count || offset < text.length) {
    const upcoming = index < tokens.count ? tokens.at(index) : null;
    const range = upcoming?.gap ?? upcoming;
    const token = range && range.start <= offset ? upcoming : null;
    const limit = Math.max(offset, Math.min(text.length, (token ? range?.end : range?.start) ?? Infinity));
    const whole = token !== null && !token.gap;
    const leads = token !== null && offset === range?.start;
    const first = slots.length === 0;

    // A token is kept whole across spans; a gap or bare text is taken a span at a time.
    while ((spans[spanIndex]?.end ?? Infinity) <= offset) spanIndex++;
    const wanted = whole ? limit : Math.min(limit, spans[spanIndex]?.end ?? Infinity);
    const span = keyOfLine(turn, spanIndex, offset) ?? mainSpan(spans, spanIndex, wanted);
    const nextBand = bandOf(wanted > offset ? span : undefined, band);
    if (!first && nextBand !== band) break;

    const last = slots.at(-1);
    const joins = last !== undefined && !whole && !leads && last.token?.index === token?.index;
    const padding = isProse(nextBand.kind) ? PROSE_PADDING : CELL_PADDING;
    const fixed = (joins ? 0 : padding) + (leads ? labelColumns(token) : 0);
    const fitted = fit(text, offset, wanted, columns - column - fixed);
    let { end } = fitted;
    const overflows = end < wanted && (end === offset || text.charCodeAt(end - 1) !== NEWLINE);
    if (overflows && !whole) {
      const border = wordBorder(text, offset, end);
      if (border > offset || !first) end = border;
    }
    if (!first && (column + fixed > columns || (overflows && (whole || end === offset)))) break;
    if (end === offset && wanted > offset) end += (text.codePointAt(offset) ?? 0) > 0xffff ? 2 : 1;

    if (joins) last.end = end;
    else slots.push({ token, start: offset, end, leads, column });
    band = nextBand;
    column += fixed + fitted.width;
    const endsLine = end > offset && text.charCodeAt(end - 1) === NEWLINE;
    offset = end;
    if (token && end >= limit) index = Math.max(index + 1, token.gap ? token.gap.first + token.gap.count : 0);
    if (end < wanted || endsLine) break;
  }
  return { band: band ?? ANSWER, slots, next: { token: index, offset, band } };
}
