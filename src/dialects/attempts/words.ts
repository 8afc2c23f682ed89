/** Splits text into words, and tells those of markup from those of prose, with no knowledge of any family. */
import type { TextRange } from '../types';

export interface Word extends TextRange {
  text: string;
  /** It stands between angle brackets. */
  inTag: boolean;
}

/** Scripts with no spaces run straight into a name, so their letters make words of their own. */
const WORD = /-{0,2}\w+(?:[.-]\w+)*|(?:(?!\w)\p{L})+|<(?!\s)|[>\n]/gu;
const LONGEST_TAG = 160;

/** What families put between a call's marker, its name and its first argument. */
const SYNTAX_WORDS = new Set(
  `tool tools call calls calling function functions functools invoke action name type id key index to
   arg args argument arguments param params parameter parameters input with json code commentary
   print default api`.split(/\s+/),
);

export function* wordsOf(text: string, startsInTag = false): Generator<Word> {
  let tagStart = startsInTag ? 0 : -Infinity;
  for (const { 0: found, index } of text.matchAll(WORD)) {
    if (found === '<') tagStart = index;
    else if (found === '>' || found === '\n') tagStart = -Infinity;
    else
      yield { text: found, start: index, end: index + found.length, inTag: index - tagStart < LONGEST_TAG };
  }
}

export function isMarkup({ text, inTag }: Word): boolean {
  if (inTag) return true;
  const parts = text.toLowerCase().split(/[_.-]/);
  return parts.every((part) => SYNTAX_WORDS.has(part) || /^\d+$/.test(part));
}
