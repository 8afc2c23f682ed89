/** How far the few words at a fault reach, and where another text has them. */
import type { TextRange } from '../../dialects/types';
import { pieceBytes } from '../../trace/piece';
import { escapeBefore } from '../redaction/escapes';
import type { Gate } from './gate';

/** In bytes on each side, so that a script with no spaces gets no more words than others. */
const OWN_WORD = 24;
const NEIGHBOURS = 12;
const LINE_BREAK = /\r|\n|\\[nr]/;

const bytesOf = (text: string): number => pieceBytes(text).length;

/** The characters that stay of `side`, which reads away from the fault. A long path or address is cut between its parts. */
function reach(side: string): number {
  const word = /^\S*/.exec(side)?.[0] ?? '';
  if (bytesOf(word) > OWN_WORD) return lengthWithin(word.match(/[A-Za-z\d]+|[^]/gu) ?? [], OWN_WORD);
  return word.length + lengthWithin(side.match(/\s+\S+/g) ?? [], NEIGHBOURS);
}

function lengthWithin(parts: readonly string[], bytes: number): number {
  let taken = '';
  for (const part of parts) {
    if (bytesOf(taken + part) > bytes) break;
    taken += part;
  }
  return taken.length;
}

/** A fault that is longer than a word is known by its start. */
export function faultCore({ start, end }: TextRange): TextRange {
  return { start, end: end - start > OWN_WORD ? start + 1 : end };
}

/** It stays within `bounds` and within its line, and never ends inside an escape or a character. */
export function excerptAround(text: string, core: TextRange, bounds: TextRange): TextRange {
  const far = OWN_WORD + NEIGHBOURS + 1;
  const [start, end] = [Math.max(core.start, bounds.start), Math.min(core.end, bounds.end)];
  const before =
    text
      .slice(Math.max(bounds.start, start - far), start)
      .split(LINE_BREAK)
      .at(-1) ?? '';
  const after = text.slice(end, Math.min(bounds.end, end + far)).split(LINE_BREAK)[0] ?? '';
  const whole = (at: number): number =>
    at - escapeBefore(text, at) - Number(/[\uDC00-\uDFFF]/.test(text.charAt(at)));
  const from = Math.max(bounds.start, whole(start - reach(Array.from(before).reverse().join(''))));
  return { start: from, end: Math.max(from, whole(end + reach(after))) };
}

/** Where these texts stand, but not inside a longer word. */
export function placesOf(text: string, sought: readonly string[]): TextRange[] {
  const joins = (at: number): boolean => at > 0 && /^[A-Za-z\d]{2}$/.test(text.slice(at - 1, at + 1));
  return sought.flatMap((part) => {
    const places: TextRange[] = [];
    for (
      let start = text.indexOf(part);
      part !== '' && start >= 0;
      start = text.indexOf(part, start + part.length)
    )
      if (!joins(start) && !joins(start + part.length)) places.push({ start, end: start + part.length });
    return places;
  });
}

/** Each text as it is, and as JSON writes it. */
export function spellingsOf(texts: readonly string[]): string[] {
  return texts.flatMap((text) => [text, JSON.stringify(text).slice(1, -1)]);
}

/** In another copy of the faulty value, such as the one that the client got. */
export function faultWordsIn(text: string, gate: Gate): TextRange[] {
  const words = spellingsOf(gate.admitted('fault'));
  if (words.some((excerpt) => excerpt.includes(text))) return [{ start: 0, end: text.length }];
  return placesOf(text, words)
    .sort((a, b) => b.end - b.start - (a.end - a.start))
    .slice(0, 1);
}
