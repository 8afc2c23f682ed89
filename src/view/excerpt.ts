/** A selection as text for the clipboard. What is not known is left out or marked, and never made up. */
import type { AnalysedTurn, Token } from '../turn/types';
import { pieceLabel } from '../trace/piece';
import type { Spot } from './model';
import { offsetOf } from './playback';
import { inOrder } from './places';
import { goesByWords, wordAt } from './words';

export const EXCERPT_FORMS = ['text', 'ids', 'dump'] as const;
export type ExcerptForm = (typeof EXCERPT_FORMS)[number];

export interface Excerpt {
  text: string;
  tokenCount: number;
  /** The tokens that this form cannot give, or gives as inferred text. */
  unknown: number;
}

/** A gap is taken whole. */
function tokensBetween({ tokens }: AnalysedTurn, from: Spot, to: Spot): Token[] {
  if (tokens.count === 0 || from.token === null) return [];
  const at = (index: number | null): Token => tokens.at(Math.min(index ?? Infinity, tokens.count - 1));
  const [head, tail] = [at(from.token), at(to.token)];
  const first = head.gap?.first ?? head.index;
  const end = tail.gap ? tail.gap.first + tail.gap.count : tail.index + 1;
  return Array.from({ length: end - first }, (_, nth) => tokens.at(first + nth));
}

/** The clipboard cannot hold part of a character, so its bytes are spelled out, as the dump's reader expects. */
function dumpLine({ id, piece }: Token): string | null {
  return id === null || piece === null ? null : `token ${String(id).padStart(6)}: '${pieceLabel(piece)}'\n`;
}

export function excerptOf(turn: AnalysedTurn, ends: [Spot, Spot], form: ExcerptForm): Excerpt {
  const [from, to] = inOrder(...ends);
  const tokens = goesByWords(turn) ? [] : tokensBetween(turn, from, to);
  const tokenCount = tokens.length;
  if (form === 'text') {
    const [head, tail] = [tokens[0], to.token === null ? undefined : tokens.at(-1)];
    const { start } = head?.gap ?? head ?? wordAt(turn, offsetOf(turn, from));
    const { end } = tail?.gap ?? tail ?? wordAt(turn, offsetOf(turn, to));
    return { text: turn.text.slice(start, end), tokenCount, unknown: tokens.filter(({ gap }) => gap).length };
  }
  const parts = tokens.map((token) => (form === 'ids' ? token.id : dumpLine(token)));
  const unknown = parts.filter((part) => part === null).length;
  if (unknown === tokenCount) return { text: '', tokenCount, unknown };
  const text =
    form === 'ids'
      ? parts.map((id) => id ?? '?').join(', ')
      : parts.map((line, nth) => line ?? (parts[nth - 1] === null ? '' : '...\n')).join('');
  return { text, tokenCount, unknown };
}
