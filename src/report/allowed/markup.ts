/** Text of which only the form may stay: markers, punctuation, and names that have passed the gate. */
import type { TextRange } from '../../dialects/types';
import { type Cut, cutPieces } from '../redaction/cuts';
import { type Gate, isFewMarks } from './gate';
import { DIALECT_MARKERS, MARKUP_WORDS, ROLES, WORD } from './vocabulary';

export const LEFT_OUT = '(left out)';

const MARKER = /<[^<>\s]{1,60}>|\[\/?[A-Z_]{2,30}\]/g;
/** Only a tokenizer spells a tag with bars. */
const SPECIAL_TOKEN = /^<[|｜][\w▁:/.-]+[|｜]>$/;
/** One that a file in XML could hold too. */
const PLAIN_TAG = /^<\/?[a-z]+>$/i;
/** An escaped line break, a word, or marks that no call's syntax is made of. */
const ATOM = new RegExp(String.raw`\\+[nrt]|(${WORD.source}|[!@$%^&?+~]+)`, 'gu');
/** What comes before a call's number, as in `functions.bash:0` or `index="1"`. */
const NUMBERED = /^:$|[A-Za-z](?:[:_]|=")$/;

export function cutAt({ start, end }: TextRange, placeholder = LEFT_OUT): Cut {
  return { start, end, secret: null, placeholder };
}

export function applyCuts(
  text: string,
  cuts: readonly Cut[],
  placeholderOf = (cut: Cut) => cut.placeholder ?? '',
): string {
  return cutPieces(text, [{ start: 0, end: text.length }], cuts, placeholderOf)[0] ?? text;
}

export function shifted<T extends TextRange>(ranges: readonly T[], by: number): T[] {
  return ranges.map((range) => ({ ...range, start: range.start + by, end: range.end + by }));
}

function rangeOf({ 0: found, index }: RegExpExecArray): TextRange {
  return { start: index, end: index + found.length };
}

/** The parts of a text outside `kept`, without the whitespace at their ends. */
export function outside(text: string, kept: readonly TextRange[]): TextRange[] {
  const parts: TextRange[] = [];
  let from = 0;
  const last = { start: text.length, end: text.length };
  for (const { start, end } of [...kept.toSorted((a, b) => a.start - b.start), last]) {
    const part = text.slice(from, Math.max(from, start));
    const indent = part.length - part.trimStart().length;
    if (indent < part.length) parts.push({ start: from + indent, end: from + part.trimEnd().length });
    from = Math.max(from, end);
  }
  return parts;
}

/** From the first word that is not markup to the last. */
function foreignPart(text: string, gate: Gate): TextRange | null {
  if (isFewMarks(text)) return null;
  const others = [...text.matchAll(ATOM)].filter(({ 1: word, index }) => {
    if (word === undefined) return false;
    const isNumbering = /^\d{1,3}$/.test(word) && NUMBERED.test(text.slice(Math.max(0, index - 3), index));
    return !isNumbering && !MARKUP_WORDS.has(word.toLowerCase()) && !gate.isInName(word.toLowerCase());
  });
  const [first, last] = [others[0], others.at(-1)];
  return first && last ? { start: first.index, end: rangeOf(last).end } : null;
}

export function isMarkup(text: string, gate: Gate): boolean {
  return foreignPart(text, gate) === null;
}

/** A model's own markers may be of no family that Tokenscope knows. */
export function admitSpecialTokens(template: string, gate: Gate): void {
  for (const [marker] of template.matchAll(MARKER))
    if (SPECIAL_TOKEN.test(marker) && !isMarkup(marker, gate)) gate.admit('marker', marker);
}

export function markersIn(text: string, gate: Gate): TextRange[] {
  return [...text.matchAll(MARKER)]
    .filter(([marker]) => DIALECT_MARKERS.has(marker) || (!PLAIN_TAG.test(marker) && isMarkup(marker, gate)))
    .map(rangeOf);
}

/** `kept` stays as it is. */
export function markupCuts(text: string, gate: Gate, kept: readonly TextRange[] = []): Cut[] {
  return outside(text, [...kept, ...markersIn(text, gate)]).flatMap(({ start, end }) => {
    const foreign = foreignPart(text.slice(start, end), gate);
    return foreign ? shifted([cutAt(foreign)], start) : [];
  });
}

export function markupOf(text: string, gate: Gate, kept: readonly TextRange[] = []): string {
  return applyCuts(text, markupCuts(text, gate, kept));
}

/** A prompt keeps its markers, and the role after each. */
export function promptOutline(prompt: string, gate: Gate): string {
  const kept = markersIn(prompt, gate).map(({ start, end }) => {
    const role = /^[a-z]+(?=[\n<]|$)/.exec(prompt.slice(end, end + 12))?.[0] ?? '';
    return { start, end: end + (ROLES.has(role) ? role.length : 0) };
  });
  const cuts = outside(prompt, kept).map((part) => cutAt(part));
  return applyCuts(prompt, cuts);
}
