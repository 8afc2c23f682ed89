/** Where the rows of Flow start, for one width. It is kept up to date at the cost of what was appended. */
import type { AnalysedTurn } from '../turn/types';
import type { Span } from '../dialects/types';
import { lastWhere } from './bisect';
import {
  atEnd,
  fillRow,
  KEY_REACH,
  type Band,
  type RowStart,
  type FilledRow,
  type RowShare,
} from './flow-row';
import { changedValues } from './changed-values';
import { contrast } from './headline';
import type { Cell, Finding, FlowRow, Spot } from './model';
import { cutRuns, findingsNear, gravest, severityAt, standInFor } from './runs';
import { wordStarts } from './words';

const START: RowStart = { token: 0, offset: 0, band: null };
/** A scanner may still change its mind about this many spans at the end. */
const UNSETTLED_SPANS = 8;

type SpanCopy = Omit<Span, 'path'> & { argument: Span['path'][number] | undefined };

export class FlowLayout {
  private starts: RowStart[] = [];
  /** The rows that show a mended value under its faulty one, each with the row of tokens that it follows. */
  private mends: { after: number; row: FlowRow }[] = [];
  private lastSpans: SpanCopy[] = [];
  private settledSpans = 0;
  private layout: number;

  constructor(
    private turn: AnalysedTurn,
    readonly columns: number,
  ) {
    this.layout = turn.layout;
    this.update(turn);
  }

  get rowCount(): number {
    return this.starts.length + this.mends.length;
  }

  update(turn: AnalysedTurn): void {
    this.turn = turn;
    if (turn.layout !== this.layout) this.starts = [];
    this.layout = turn.layout;

    // One row further back, since what starts a row decides where the row before it ends.
    const changed = Math.min(this.firstChange(), this.starts.at(-1)?.offset ?? 0) - KEY_REACH;
    const keep = Math.max(0, lastWhere(this.starts, ({ offset }) => offset < changed) - 1);
    let cursor = this.starts[keep] ?? START;
    this.starts.length = keep;
    while (!atEnd(turn, cursor)) {
      this.starts.push(cursor);
      cursor = fillRow(turn, cursor, this.columns).next;
    }

    this.settledSpans = Math.max(0, turn.spans.length - UNSETTLED_SPANS);
    this.lastSpans = turn.spans.slice(this.settledSpans).map((span) => ({ ...span, argument: span.path[0] }));
    this.mends = this.mendRows();
  }

  rows(first: number, count: number): FlowRow[] {
    const mends = this.mends.map(({ after, row }, nth) => ({ at: after + 1 + nth - first, row }));
    const rows = this.tokenRows(first - mends.filter(({ at }) => at < 0).length, count);
    for (const { at, row } of mends) if (at >= 0 && at < count) rows.splice(at, 0, row);
    return rows.slice(0, count);
  }

  rowOf(spot: Spot): number {
    const row = this.tokenRowOf(spot);
    return row + this.mends.filter(({ after }) => after < row).length;
  }

  private mendRows(): FlowLayout['mends'] {
    const label = this.turn.guard?.breakpoint ? 'the mend' : 'mended';
    return changedValues(this.turn).map(({ spot, wrote, now }) => {
      const [, value] = contrast(
        wrote,
        now,
        now.length <= this.columns ? this.columns : Math.floor(this.columns / 2),
      );
      const row: FlowRow = { band: 'mended', label, opens: true, cells: [], mend: { spot, value } };
      return { after: this.tokenRowOf(spot), row };
    });
  }

  private tokenRows(first: number, count: number): FlowRow[] {
    const starts = this.starts.slice(first, first + count);
    const from = starts[0] ?? START;
    const to = this.starts[first + count] ?? { token: Infinity, offset: Infinity };
    const findings = findingsNear(
      this.turn,
      { start: from.offset, end: to.offset },
      { start: from.token, end: to.token },
    );
    return starts.map((start) => {
      const { band, slots } = fillRow(this.turn, start, this.columns);
      const cells = slots.map((slot) => this.cell(slot, findings));
      return { band: band.kind, label: this.label(band), opens: band !== start.band, cells };
    });
  }

  private tokenRowOf(spot: Spot): number {
    const { token, offset } = this.resolve(spot);
    const row = lastWhere(this.starts, (start) =>
      token === null || start.token === token ? start.offset <= offset : start.token < token,
    );
    return Math.max(0, row);
  }

  /** Stops at either end of the turn. */
  move(spot: Spot, rows: number, cells: number): Spot | null {
    const row = this.tokenRowOf(spot);
    const slots = this.filled(row)?.slots ?? [];
    const { token, offset } = this.resolve(spot);
    const found = slots.findIndex((slot) =>
      token === null ? slot.start <= offset && offset < slot.end : slot.token?.index === token,
    );
    const at = Math.max(0, found);
    let target: RowShare | undefined;
    if (rows === 0) {
      const step = Math.sign(cells);
      target = slots[at + step] ?? this.filled(row + step)?.slots.at(step > 0 ? 0 : -1) ?? slots[at];
    } else {
      const column = slots[at]?.column ?? 0;
      const others = this.filled(row + rows)?.slots;
      if (others) target = others.findLast((slot) => slot.column <= column);
      else target = rows < 0 ? this.filled(0)?.slots[0] : this.filled(this.starts.length - 1)?.slots.at(-1);
    }
    return target ? { token: target.token?.index ?? null, offset: target.start } : null;
  }

  private filled(row: number): FilledRow | undefined {
    const start = this.starts[row];
    return start && fillRow(this.turn, start, this.columns);
  }

  /** Gives a gap's first token, and an offset inside the token or gap. */
  private resolve(spot: Spot): { token: number | null; offset: number } {
    const { tokens } = this.turn;
    if (spot.token === null || tokens.count === 0) return { token: null, offset: spot.offset ?? 0 };
    const token = tokens.at(Math.min(spot.token, tokens.count - 1));
    const { start, end } = token.gap ?? token;
    const inside = spot.offset !== null && spot.offset >= start && spot.offset < end;
    return { token: token.gap?.first ?? token.index, offset: inside ? (spot.offset ?? start) : start };
  }

  /** The offset from which the spans are not what they were. */
  private firstChange(): number {
    for (const [index, old] of this.lastSpans.entries()) {
      const span = this.turn.spans[this.settledSpans + index];
      if (!span || span.start !== old.start) return Math.min(old.start, span?.start ?? Infinity);
      if (span.kind !== old.kind || span.call !== old.call || span.path[0] !== old.argument) return old.start;
      if (span.end !== old.end) return Math.min(span.end, old.end);
    }
    return Infinity;
  }

  private label(band: Band): string {
    if (band.kind === 'argument') return String(band.argument);
    if (band.kind !== 'call') return band.kind;
    return this.turn.calls[band.call ?? -1]?.name || 'call';
  }

  private cell(slot: RowShare, findings: readonly Finding[]): Cell {
    const { token, start, end, leads } = slot;
    const runs = cutRuns(this.turn, slot, findings);
    const marks = runs.map((run) => run.mark);
    // A gap is not at fault as a whole where a finding names its characters.
    const named = token?.gap ? findings.filter(({ range }) => range === null) : findings;
    return {
      token: token?.index ?? null,
      start,
      end,
      leads,
      id: token?.id ?? null,
      p: token?.p ?? null,
      withheld: token?.gap?.count ?? 0,
      inferred: token ? token.gap !== null : this.turn.textInferred,
      standIn: token && standInFor(token),
      severity: gravest([...marks, token && leads ? severityAt(named, token.index, token.gap?.count) : null]),
      runs,
      ...((!token || token.gap) && end > start && { words: wordStarts(this.turn, slot) }),
    };
  }
}
