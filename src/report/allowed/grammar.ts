/** A grammar is made from the user's schemas, so its literals, classes and names can all hold their words. */
import type { Gate } from './gate';
import { isMarkup, LEFT_OUT } from './markup';
import { isKnownWord, WORD } from './vocabulary';

const ELEMENT = /"(?:[^"\\]|\\.)*"?|\[(?:[^\]\\]|\\.)*\]?|<[^<>\s]*>|#.*|\{[\d, ]*\}|[^\s"[<#{()|*+?:=!.]+/g;
const ESCAPED_CODE = /\\(?:x(?![01][\da-f]|7f)|u)/i;
/** Ranges, escapes and punctuation, as in the rules for JSON. Single letters could spell a word. */
const PLAIN_CLASS = /^\[(?:\\x[\da-f]{2}|\\[^u]|0-9|1-9|a-[fz]|bfnrt|ee|[ -/:-@[^-`{-~])*\]$/i;

function allowedElement(element: string, gate: Gate): string {
  if (element.startsWith('#')) return '';
  if (element.startsWith('{')) return element;
  if (element.startsWith('['))
    return PLAIN_CLASS.test(element) && !ESCAPED_CODE.test(element) ? element : '[…]';
  if (/^["<]/.test(element))
    return (element === '"0"' || isMarkup(element, gate)) &&
      !ESCAPED_CODE.test(element) &&
      !/\d\d/.test(element)
      ? element
      : `"${LEFT_OUT}"`;
  return element.replace(WORD, (word) => {
    const lower = word.toLowerCase();
    return isKnownWord(lower) || gate.isInName(lower) || /^\d{1,2}$/.test(word)
      ? word
      : gate.numbered('x', word);
  });
}

/** For a rule, a rule's name or one element. */
export function allowedGrammar(text: string, gate: Gate): string {
  return gate.redactor
    .grammar(text.replace(ELEMENT, (element) => allowedElement(element, gate)))
    .replace(/"\(left out\)"(?: \| "\(left out\)")+/g, `"${LEFT_OUT}" | …`);
}
