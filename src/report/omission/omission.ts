/** What a report leaves out, apart from secrets. */
import type { TextRange } from '../../dialects/types';
import type { Piece } from '../../trace/piece';
import type { DeltaRecord } from '../../trace/export-records';
import type { Cut } from '../redaction/redactor';

/** `small`: what the finding needs. `full`: the whole conversation. `none`: no messages at all. */
export type Extent = 'small' | 'full' | 'none';

export interface Omission {
  /** In the turn's own text. */
  cuts: readonly Cut[];
  /** Left-out words that no run of candidates may spell. */
  rareWords: readonly string[];
  /** The request's body, where it is not the turn's own. */
  body?: string;
  prompt(text: string): string | null;
  /** In another text of the model's: a part of the client's message, a value or an experiment's run. */
  cutsIn(text: string, kind?: DeltaRecord['kind']): Cut[];
  /** For the server's words and our own, which may quote what is left out. */
  withoutEchoes(text: string): string;
  hidesCandidate(piece: Piece, token: number): boolean;
}

export const LEFT_OUT = '(left out)';
export const PLACEHOLDERS = /\(left out(?:: [\d,]+ characters?)?\)/g;

export const NOTHING_OMITTED: Omission = {
  cuts: [],
  rareWords: [],
  prompt: (text) => text,
  cutsIn: () => [],
  withoutEchoes: (text) => text,
  hidesCandidate: () => false,
};

export function cutAt({ start, end }: TextRange, placeholder = LEFT_OUT): Cut {
  return { start, end, secret: null, placeholder };
}

/** Gives them in order, with those that overlap made one. */
export function inOrder<T extends TextRange>(ranges: readonly T[]): T[] {
  const result: T[] = [];
  for (const range of ranges.toSorted((a, b) => a.start - b.start || b.end - a.end)) {
    const last = result.at(-1);
    if (last === undefined || range.start >= last.end) result.push({ ...range });
    else last.end = Math.max(last.end, range.end);
  }
  return result;
}

export function applyCuts(text: string, cuts: readonly Cut[]): string {
  let result = '';
  let from = 0;
  for (const { start, end, placeholder = LEFT_OUT } of inOrder(cuts)) {
    result += text.slice(from, start) + placeholder;
    from = end;
  }
  return result + text.slice(from);
}

/** The parts of `whole` outside `kept`, without those that are only whitespace. */
export function outside(text: string, whole: TextRange, kept: readonly TextRange[]): TextRange[] {
  const parts: TextRange[] = [];
  let start = whole.start;
  for (const range of inOrder(kept.filter((one) => one.start < whole.end && one.end > whole.start))) {
    parts.push({ start, end: range.start });
    start = range.end;
  }
  parts.push({ start, end: whole.end });
  return parts.filter((part) => part.end > part.start && text.slice(part.start, part.end).trim() !== '');
}
