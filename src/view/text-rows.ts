/** A long text wrapped into rows, of which only the offsets are kept. */
import type { TextRange } from '../dialects/types';
import { lastWhere } from './bisect';
import { columnsOf } from './glyphs';
import type { Look, TextRow } from './model';

const NEWLINE = 10;
const SPACE = 32;

export interface Mark extends TextRange {
  look?: Look;
}

/** Whether it is a place to scroll to, and not only a style. */
export function standsOut({ look }: Mark): boolean {
  return look === undefined || look === 'difference' || look === 'absence';
}

export class TextRows {
  private readonly starts: number[] = [];
  /** The row on which each line starts. */
  private readonly lineRows: number[] = [];

  constructor(
    readonly text: string,
    readonly columns: number,
    /** They cover the text, and each starts a row. */
    parts: readonly TextRange[] = [{ start: 0, end: text.length }],
  ) {
    for (const part of parts) {
      for (let start = part.start; start < part.end; start = this.endOfRow(start, part.end)) {
        if (start === 0 || text.charCodeAt(start - 1) === NEWLINE) this.lineRows.push(this.starts.length);
        this.starts.push(start);
      }
    }
  }

  get rowCount(): number {
    return this.starts.length;
  }

  get lineCount(): number {
    return this.lineRows.length;
  }

  startOf(row: number): number {
    return this.starts[row] ?? this.text.length;
  }

  rowOf(offset: number): number {
    const row = lastWhere(this.starts, (start) => start <= offset);
    return Math.max(0, row);
  }

  /** `marks` are in order of their starts. */
  rows(first: number, count: number, allMarks: readonly Mark[]): TextRow[] {
    const marks = allMarks.filter(({ end }) => end > (this.starts[first] ?? 0));
    return this.starts.slice(first, first + count).map((start, nth) => {
      const row = first + nth;
      const line = lastWhere(this.lineRows, (lineRow) => lineRow <= row);
      const parts = this.cut(start, this.starts[row + 1] ?? this.text.length, marks);
      return { line: this.lineRows[line] === row ? line + 1 : null, parts };
    });
  }

  private cut(start: number, end: number, marks: readonly Mark[]): TextRow['parts'] {
    const parts: TextRow['parts'] = [];
    let done = start;
    const take = (to: number, mark?: Mark): void => {
      if (to > done)
        parts.push({
          text: this.text.slice(done, to),
          marked: mark ? standsOut(mark) : false,
          look: mark?.look,
        });
      done = Math.max(done, to);
    };
    for (const mark of marks) {
      if (mark.start >= end) break;
      take(mark.start);
      take(Math.min(mark.end, end), mark);
    }
    take(end);
    return parts;
  }

  /** Breaks after a space, unless that would leave half of the row empty. */
  private endOfRow(start: number, limit: number): number {
    let width = 0;
    let afterSpace: number | null = null;
    for (let at = start; at < limit;) {
      const code = this.text.codePointAt(at) ?? 0;
      if (code === NEWLINE) return at + 1;
      width += columnsOf(code);
      if (width > this.columns && at > start) return afterSpace ?? at;
      at += code > 0xffff ? 2 : 1;
      if (code === SPACE && width > this.columns / 2) afterSpace = at;
    }
    return limit;
  }
}
