/** Text whose token borders are unknown is played and selected by words. */
import type { AnalysedTurn } from '../turn/types';
import type { TextRange } from '../dialects/types';
import { spanIndexAt } from './places';

/** Text with no spaces is cut about this often. */
const LONG_WORD = 12;
const SPACE = /\s/;

export function goesByWords({ tokens, text }: AnalysedTurn): boolean {
  return text !== '' && (tokens.count === 0 || tokens.at(0).gap?.count === tokens.count);
}

/** It looks only nearby, so that walking forwards and backwards finds the same borders. */
function startsWord({ text, spans }: AnalysedTurn, at: number): boolean {
  if (spans[spanIndexAt(spans, at)]?.start === at) return true;
  if (SPACE.test(text.charAt(at - 1)) && !SPACE.test(text.charAt(at))) return true;
  if (at % LONG_WORD !== 0 || (text.codePointAt(at - 1) ?? 0) > 0xffff) return false;
  return /^(\S+|\s+)$/.test(text.slice(Math.max(0, at - LONG_WORD), at + LONG_WORD));
}

export function wordAt(turn: AnalysedTurn, offset: number): TextRange {
  let start = Math.max(0, Math.min(offset, turn.text.length - 1));
  let end = start + 1;
  while (start > 0 && !startsWord(turn, start)) start--;
  while (end < turn.text.length && !startsWord(turn, end)) end++;
  return { start, end };
}

/** Where each word that touches the range starts. */
export function wordStarts(turn: AnalysedTurn, { start, end }: TextRange): number[] {
  const starts = [wordAt(turn, start).start];
  for (let at = start + 1; at < end; at++) if (startsWord(turn, at)) starts.push(at);
  return starts;
}
