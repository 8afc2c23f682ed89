/** Cuts text into runs, and puts the findings' marks on them. */
import type { AnalysedTurn, Finding, Severity, Token } from '../turn/types';
import type { TextRange } from '../dialects/types';
import { pieceLabel } from '../trace/piece';
import { REDACTED_STAND_IN } from './glyphs';
import type { StyledText } from './model';
import { spanIndexAt } from './places';

const GRAVITY: Record<Severity, number> = { error: 3, warning: 2, note: 1 };

export function gravest(severities: readonly (Severity | null)[]): Severity | null {
  return severities.reduce((a, b) => (b && (!a || GRAVITY[b] > GRAVITY[a]) ? b : a), null);
}

/** The findings that can touch a page, so that each cell need not look through all of them. */
export function findingsNear(turn: AnalysedTurn, text: TextRange, tokens: TextRange): Finding[] {
  return turn.findings.filter(
    ({ range, token }) =>
      (range !== null && range.start <= text.end && range.end >= text.start) ||
      (token !== null && token >= tokens.start && token <= tokens.end),
  );
}

export function severityAt(findings: readonly Finding[], first: number, count = 1): Severity | null {
  const here = findings.filter(({ token }) => token !== null && token >= first && token < first + count);
  return gravest(here.map((finding) => finding.severity));
}

/** What is grouped under a headline may cover its whole token, and would hide which characters are stray. */
function marksIn(
  findings: readonly Finding[],
  { start, end }: TextRange,
): (TextRange & { mark: Severity })[] {
  return findings.flatMap(({ range, severity, under }) =>
    range && under === null && range.start < end && range.end > start ? [{ ...range, mark: severity }] : [],
  );
}

export function cutRuns(turn: AnalysedTurn, range: TextRange, findings: readonly Finding[]): StyledText[] {
  const marks = marksIn(findings, range);
  const runs: StyledText[] = [];
  let spanIndex = spanIndexAt(turn.spans, range.start);
  for (let start = range.start; start < range.end;) {
    while ((turn.spans[spanIndex]?.end ?? Infinity) <= start) spanIndex++;
    const span = turn.spans[spanIndex];
    const borders = marks.flatMap((mark) => [mark.start, mark.end]).filter((border) => border > start);
    const end = Math.min(range.end, span?.end ?? Infinity, ...borders);
    const covering = marks.filter((mark) => mark.start <= start && mark.end > start);
    runs.push({
      text: turn.text.slice(start, end),
      kind: span?.kind ?? 'content',
      mark: gravest(covering.map(({ mark }) => mark)),
    });
    start = end;
  }
  return runs;
}

/** A gap or a token can be any length, and a table's cell or the inspector shows only its start. */
export function cutShortRuns(
  turn: AnalysedTurn,
  range: TextRange,
  findings: readonly Finding[],
): StyledText[] {
  const limit = range.start + 400;
  if (range.end <= limit) return cutRuns(turn, range, findings);
  const end = (turn.text.codePointAt(limit - 1) ?? 0) > 0xffff ? limit - 1 : limit;
  return [...cutRuns(turn, { start: range.start, end }, findings), { text: '…', kind: 'marker', mark: null }];
}

/** What to show for a token that has no share of the text. */
export function standInFor(token: Token): string | null {
  if (token.gap || token.end > token.start) return null;
  if (token.redacted) return REDACTED_STAND_IN;
  return (token.piece === null ? '' : pieceLabel(token.piece)) || '∅';
}
