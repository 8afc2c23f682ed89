/** A long text as its tab shows it: wrapped, searched and, for a prompt, in parts that fold under headings. */
import { firstWhere } from '../turn/column';
import type { TextRange } from '../dialects/types';
import { lastWhere } from './bisect';
import type { TextRow } from './model';
import { noveltyOf, promptParts, type Novelty, type PromptPart } from './prompt-parts';
import { rangesOf } from './search';
import { TextRows, type Mark } from './text-rows';

export interface Heading {
  part: number;
  role: string;
  length: number;
  folded: boolean;
}

export interface ShownRow extends TextRow {
  parts: (TextRow['parts'][number] & { match?: 'current' | 'other' })[];
  heading?: Heading;
  novelty?: Novelty['kind'];
}

/** What the reader has done to the text. */
export interface ReaderState {
  /** The parts that are not folded as they were at first. */
  toggled: readonly number[];
  search: string;
  /** Which match is the current one. It goes round the ends. */
  match: number;
}

export interface News {
  /** The index of the parent turn. */
  since: number;
  /** In characters. */
  length: number;
  newRow: number | null;
  changedRow: number | null;
}

export interface TextPlaces {
  lineCount: number;
  rowCount: number;
  markedRow: number | null;
  matchCount: number;
  matchRow: number | null;
  /** `null` where there is no parent's prompt to compare with. */
  news: News | null;
}

interface TextBlock {
  part: number;
  folded: boolean;
  /** The row of its heading, among those shown. */
  top: number;
  /** Its rows among those of the whole text. */
  first: number;
  count: number;
}

export class ShownText {
  private readonly parts: PromptPart[];
  private wrapped: TextRows | null = null;
  private found: { search: string; ranges: TextRange[] } = { search: '', ranges: [] };
  private novelty: (Novelty | null)[] = [];
  private parent: string | null = null;

  constructor(
    readonly text: string,
    private readonly isPrompt: boolean,
  ) {
    this.parts = isPrompt ? promptParts(text) : [{ role: '', start: 0, end: text.length }];
  }

  /** The parent's prompt is read only when the parent is another than before. */
  compareWith(parent: string | null, promptOf: () => string | null): void {
    if (parent === this.parent) return;
    const before = parent === null ? null : promptOf();
    this.novelty = before === null ? [] : noveltyOf(this.text, this.parts, before);
    this.parent = parent;
  }

  /** `since` is the parent's index, and `marked` an offset. */
  outline(columns: number, reading: ReaderState, since: number, marked: number | undefined): TextPlaces {
    const [rows, blocks] = [this.wrap(columns), this.blocks(columns, reading)];
    const rowOf = (offset: number | undefined): number | null => {
      const block = offset === undefined ? undefined : blocks[this.partAt(offset)];
      if (!block || offset === undefined) return null;
      return block.folded ? block.top : block.top + this.headingRows + rows.rowOf(offset) - block.first;
    };
    const last = blocks.at(-1);
    const news = {
      since,
      length: this.novelty.reduce((sum, range) => sum + (range ? range.end - range.start : 0), 0),
      newRow: blocks[this.novelty.findIndex((range) => range?.kind === 'new')]?.top ?? null,
      changedRow: rowOf(this.novelty.find((range) => range?.kind === 'changed')?.start),
    };
    return {
      lineCount: rows.lineCount,
      rowCount: last ? last.top + this.heightOf(last) : 0,
      markedRow: rowOf(marked),
      matchCount: this.matches(reading).length,
      matchRow: rowOf(this.currentMatch(reading)?.start),
      news: this.novelty.length > 0 ? news : null,
    };
  }

  rows(
    columns: number,
    reading: ReaderState,
    first: number,
    count: number,
    marks: readonly Mark[],
  ): ShownRow[] {
    const [rows, blocks] = [this.wrap(columns), this.blocks(columns, reading)];
    const shown: ShownRow[] = [];
    for (const block of blocks.slice(
      Math.max(
        0,
        lastWhere(blocks, ({ top }) => top <= first),
      ),
    )) {
      const { part, folded, top } = block;
      if (top >= first + count) break;
      const { role = '', start = 0, end = 0 } = this.parts[part] ?? {};
      const range = this.novelty[part];
      const heading = { part, role, folded, length: end - start };
      if (this.headingRows > 0 && top >= first)
        shown.push({ line: null, parts: [], heading, novelty: range?.kind });
      const skipped = Math.max(0, first - top - this.headingRows);
      const length = folded ? 0 : Math.max(0, Math.min(block.count - skipped, count - shown.length));
      const change: Mark[] = range?.kind === 'changed' ? [{ ...range, look: 'difference' }] : [];
      const from = block.first + skipped;
      for (const [nth, row] of rows.rows(from, length, [...marks, ...change]).entries()) {
        const parts = this.withMatches(row.parts, rows.startOf(from + nth), reading);
        shown.push({ line: row.line, parts, ...(range?.kind === 'new' && { novelty: 'new' }) });
      }
    }
    return shown;
  }

  /** A text in one part needs no heading. */
  private get headingRows(): number {
    return this.isPrompt && this.parts.length > 1 ? 1 : 0;
  }

  private heightOf({ folded, count }: TextBlock): number {
    return this.headingRows + (folded ? 0 : count);
  }

  private partAt(offset: number): number {
    return lastWhere(this.parts, ({ start }) => start <= offset);
  }

  private wrap(columns: number): TextRows {
    if (this.wrapped?.columns !== columns) this.wrapped = new TextRows(this.text, columns, this.parts);
    return this.wrapped;
  }

  /** The part that holds the current match is always open. */
  private blocks(columns: number, reading: ReaderState): TextBlock[] {
    const rows = this.wrap(columns);
    const opened = this.partAt(this.currentMatch(reading)?.start ?? -1);
    const toggled = new Set(reading.toggled);
    let top = 0;
    return this.parts.map(({ role, start, end }, part) => {
      const first = rows.rowOf(start);
      const count = end > start ? rows.rowOf(end - 1) + 1 - first : 0;
      const folded = this.headingRows > 0 && part !== opened && (role === 'tools') !== toggled.has(part);
      const block = { part, folded, top, first, count };
      top += this.heightOf(block);
      return block;
    });
  }

  private matches({ search }: ReaderState): TextRange[] {
    if (search !== this.found.search)
      this.found = { search, ranges: search === '' ? [] : rangesOf(this.text, search) };
    return this.found.ranges;
  }

  private currentMatch(reading: ReaderState): TextRange | undefined {
    const matches = this.matches(reading);
    return matches.at(reading.match % matches.length);
  }

  private withMatches(parts: TextRow['parts'], rowStart: number, reading: ReaderState): ShownRow['parts'] {
    const [matches, current] = [this.matches(reading), this.currentMatch(reading)];
    const cut: ShownRow['parts'] = [];
    let at = rowStart;
    for (const part of parts) {
      const partEnd = at + part.text.length;
      while (at < partEnd) {
        const next = matches[firstWhere(matches.length, (nth) => (matches[nth]?.end ?? 0) > at)];
        const inside = next !== undefined && next.start <= at;
        const end = Math.min(partEnd, (inside ? next.end : next?.start) ?? Infinity);
        const text = this.text.slice(at, end);
        cut.push({ ...part, text, ...(inside && { match: next === current ? 'current' : 'other' }) });
        at = end;
      }
    }
    return cut;
  }
}
