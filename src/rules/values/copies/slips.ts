/** Tells a slip in copying a name from a different name that was meant. */
import { distance } from 'fastest-levenshtein';
import { sharedEnds } from '../../../base/shared-ends';
import { skeleton } from './near-names';

export type Slip =
  | 'spacing'
  | 'lookalike'
  | 'case'
  | 'separator'
  | 'spelling'
  | 'code'
  | 'dot'
  | 'folder-dropped'
  | 'folders-swapped'
  | 'strayed';

export interface Difference {
  start: number;
  /** What the copy has there, and what the original has. */
  got: string;
  lost: string;
}

export function difference(copy: string, original: string): Difference {
  const { head: start, tail: end } = sharedEnds(copy, original);
  return {
    start,
    got: copy.slice(start, copy.length - end),
    lost: original.slice(start, original.length - end),
  };
}

function isSwap({ got, lost }: Difference): boolean {
  return got.length === 2 && lost === got.charAt(1) + got.charAt(0);
}

/** The word or the code around an offset. */
function runAt(name: string, offset: number, runs: RegExp): { text: string; start: number } {
  for (const { 0: text, index } of name.matchAll(runs))
    if (offset >= index && offset <= index + text.length) return { text, start: index };
  return { text: '', start: offset };
}

/** Hashes and random IDs have no neighbours, unlike counters, dates and versions. */
function isMiscopiedCode(original: string, change: Difference, isId: boolean): boolean {
  const { text, start } = runAt(original, change.start, /[\da-f]{8}(?:-[\da-f]{4,12}){4}|[A-Za-z\d]+/gi);
  if (distance(change.got, change.lost) > 2) return false;
  const atEnd = change.start + change.lost.length >= start + text.length;
  // Git and Docker take the start of a hash, and a series counts up in its last digits.
  if (atEnd && (change.got === '' || change.lost === '' || /^\d+$/.test(change.got + change.lost)))
    return false;
  const random = text.length >= 7 && (text.match(/\d[a-z]|[a-z]\d/gi)?.length ?? 0) >= 3;
  const number = isId && /\d{6}/.test(text) && !/^\D*(?:19|20)\d\d[01]\d/.test(text);
  return random || (number && (isSwap(change) || (change.got + change.lost).length === 1));
}

/** An ID is only of use whole, so a lost character or two that changed places spoil even a short one. */
function isMiscopiedId(original: string, change: Difference): boolean {
  const { got, lost, start } = change;
  const dropped = got === '' && lost.length === 1;
  if (!(dropped || isSwap(change)) || original.length < 6 || !/\d|^[A-Z]+$/.test(original)) return false;
  const isShortenedHash =
    dropped && start === original.length - 1 && /^(?=.*[a-f])[\da-f]{8,}$/.test(original);
  // Short numbers are counters and versions: `task_12`, `v1.10`, `gpt-4o`.
  const { text } = runAt(original, start, /[A-Za-z\d]+/g);
  const isCounter = /^\d+$/.test(lost) && /^[a-z]*\d{1,2}$/.test(text);
  return !isShortenedHash && !isCounter && text.length >= 3;
}

function isMisspelt(original: string, change: Difference, isFolder: boolean): boolean {
  const { got, lost, start } = change;
  const word = runAt(original, start, /\p{Lu}?\p{Ll}+|\p{Lu}+(?!\p{Ll})/gu);
  const isExtension = original[word.start - 1] === '.' && word.start + word.text.length === original.length;
  if (!/^\p{L}+$/u.test(got + lost) || word.text.length < 5 || isExtension) return false;
  if (isSwap(change)) return true;
  const changed = got + lost;
  const doubled = (got === '' || lost === '') && original.slice(0, start).endsWith(changed);
  if (doubled) return changed.length <= 3;
  // Other words differ at their ends: `user` and `users`, `reader` and `header`, `ClientA` and `ClientB`.
  if (start === word.start || /\p{Lu}/u.test(changed)) return false;
  if (start + lost.length >= word.start + word.text.length) return isFolder && changed === 's';
  if (changed.length === 1) return true;
  return got.length === 1 && lost.length === 1 && word.text.length >= 7;
}

/** `null` where `copy` is a name of its own. */
export function slipBetween(
  copy: string,
  original: string,
  kind: 'folder' | 'file' | 'id' | 'name',
): Slip | null {
  // `_layout.py` is the private twin of `layout.py`, and both may exist.
  if (copy.replace(/^_+/, '') === original.replace(/^_+/, '')) return null;
  if (skeleton(copy) === skeleton(original)) {
    const same = (tidy: (name: string) => string): boolean => tidy(copy) === tidy(original);
    if (same((name) => name.replace(/\s/g, ''))) return 'spacing';
    if (same((name) => name.toLowerCase())) return 'case';
    return same((name) => name.toLowerCase().replace(/[ _-]/g, '')) ? 'separator' : 'lookalike';
  }
  const change = difference(copy, original);
  if (kind === 'id' && isMiscopiedId(original, change)) return 'code';
  if (isMiscopiedCode(original, change, kind === 'id' || kind === 'name')) return 'code';
  return isMisspelt(original, change, kind === 'folder') ? 'spelling' : null;
}
