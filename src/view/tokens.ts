/** Tokens one by one: the rows of the table, and the inspector's subject. */
import type { AnalysedTurn, TokenDetail } from '../turn/types';
import type { TextRange } from '../dialects/types';
import { pieceLabel } from '../trace/piece';
import type { Inspection, Spot, TableRow, TokenInspection } from './model';
import { placeOf, spanIndexAt } from './places';
import { cutShortRuns, findingsNear, severityAt, standInFor } from './runs';
import { candidateViews } from './wording/tokens';

export function tableRows(turn: AnalysedTurn, first: number, count: number): TableRow[] {
  const length = Math.max(0, Math.min(count, turn.tokens.count - first));
  const tokens = Array.from({ length }, (_, row) => turn.tokens.at(first + row));
  const text = { start: tokens[0]?.start ?? 0, end: Math.max(0, ...tokens.map(({ end }) => end)) };
  const findings = findingsNear(turn, text, { start: first, end: first + count });
  return tokens.map((token) => ({
    index: token.index,
    id: token.id,
    p: token.p,
    time: token.time,
    state: token.state,
    // Which of a gap's tokens spells which part of its text is not known.
    place: token.gap && token.gap.count > 1 ? [] : placeOf(turn, token).place,
    gap: token.gap && { nth: token.index - token.gap.first + 1, count: token.gap.count },
    standIn: standInFor(token),
    severity: severityAt(findings, token.index),
    runs: cutShortRuns(turn, token, findings),
  }));
}

function inspectToken(turn: AnalysedTurn, token: TokenDetail): TokenInspection {
  const { refused, redacted } = token;
  const before = token.index > 0 ? turn.tokens.at(token.index - 1).time : null;
  return {
    index: token.index,
    id: token.id,
    piece: token.piece && pieceLabel(token.piece),
    p: token.p,
    rank: token.rank,
    time: token.time,
    delay: token.time === null || before === null ? null : token.time - before,
    origin: token.origin,
    gap: token.gap && { first: token.gap.first, count: token.gap.count, reason: token.gap.reason },
    candidates: candidateViews(token.candidates),
    state: token.state,
    stateInferred: token.stateInferred,
    grammarPlace: token.place,
    maskedMass: token.maskedMass,
    refusal: token.refusal,
    ...(refused && {
      refused: { id: refused.id, text: refused.piece && pieceLabel(refused.piece) },
    }),
    ...(redacted && { redacted }),
  };
}

function characterAt(offset: number): TextRange {
  return { start: offset, end: offset + 1 };
}

function inspectText(turn: AnalysedTurn, offset: number): Inspection {
  const span = turn.spans[spanIndexAt(turn.spans, offset)];
  const range = { start: offset, end: Math.max(offset, span?.end ?? turn.text.length) };
  const runs = cutShortRuns(turn, range, turn.findings);
  return { ...placeOf(turn, characterAt(offset)), runs, inferred: turn.textInferred, token: null };
}

export function inspect(turn: AnalysedTurn, { token: index, offset }: Spot): Inspection {
  if (index === null || turn.tokens.count === 0) return inspectText(turn, offset ?? 0);
  const token = turn.tokens.detail(Math.min(index, turn.tokens.count - 1));
  const range = token.gap ?? token;
  const inGap = token.gap !== null && offset !== null && offset >= range.start && offset < range.end;
  return {
    ...placeOf(turn, inGap ? characterAt(offset) : range),
    runs: cutShortRuns(turn, range, turn.findings),
    inferred: token.gap !== null,
    token: inspectToken(turn, token),
  };
}
