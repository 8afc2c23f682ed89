/** What is left of a secret where a limit or a quotation cut through it. */
import type { TextRange } from '../../dialects/types';

/** Less than this is part of too many other words. */
export const SHORTEST_REMAINDER = 6;

/** The length of the longest start of `secret`, short of the whole, with which `text` ends. */
export function startAtEnd(text: string, secret: string): number {
  const head = secret.slice(0, SHORTEST_REMAINDER);
  const from = Math.max(0, text.length - secret.length + 1);
  for (let at = text.indexOf(head, from); at !== -1; at = text.indexOf(head, at + 1))
    if (secret.startsWith(text.slice(at))) return text.length - at;
  return 0;
}

function endAtStart(text: string, secret: string): number {
  const head = text.slice(0, SHORTEST_REMAINDER);
  for (let at = secret.indexOf(head, 1); at !== -1; at = secret.indexOf(head, at + 1))
    if (text.startsWith(secret.slice(at))) return secret.length - at;
  return 0;
}

/** A quotation is cut at each `…` and at its two ends. A secret's letters anywhere else are another word's. */
export function* remaindersIn(quotation: string, secret: string): Generator<TextRange> {
  for (const { 0: stretch, index: start } of quotation.matchAll(/[^…]+/g)) {
    if (stretch.length < SHORTEST_REMAINDER) continue;
    const end = start + stretch.length;
    const first = secret.includes(stretch) ? stretch.length : endAtStart(stretch, secret);
    const last = startAtEnd(stretch, secret);
    if (first > 0) yield { start, end: start + first };
    if (last > 0) yield { start: end - last, end };
  }
}
