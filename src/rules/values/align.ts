/** Holds a value against an attested one, and tells a slip in copying it from another value that was meant. */
import { distance } from 'fastest-levenshtein';
import { sharedEnds } from '../../base/shared-ends';
import type { TextRange } from '../../dialects/types';
import type { Role } from './shape/roles';

export type Slip =
  | 'stray-start'
  | 'stray-end'
  | 'spacing'
  | 'lookalike'
  | 'case'
  | 'separator'
  | 'spelling'
  | 'code'
  | 'dot'
  | 'folder-dropped'
  | 'folders-swapped';

/** Its range is the part of the copy that differs, and is empty where something was only lost. */
export interface CopyDifference extends TextRange {
  got: string;
  lost: string;
}

/** A part of a path or a URL, or an identifier. Chinese and Japanese put no space between a sentence and a name. */
export const NAME =
  /[\p{sc=Latin}\p{sc=Cyrillic}\p{sc=Greek}\p{M}\d_.@+~-]{3,120}[\p{sc=Latin}\p{sc=Cyrillic}\p{sc=Greek}\p{M}\d_]/gu;
/** How many characters a near spelling may have lost or gained. */
export const MAX_SLIP = 3;
const STRAY = /^[^\p{sc=Latin}\d]{0,4}$/u;
const LOOKALIKES = new Map(Array.from('аеорсхуіοα', (letter, at) => [letter, 'aeopcxyioa'.charAt(at)]));

/** What is left without case, accents, spacing, separators and lookalike letters. */
export function skeleton(name: string): string {
  const lower = name.toLowerCase();
  if (/^[ -~]*$/.test(lower)) return lower.replace(/[ _-]/g, '');
  return lower
    .normalize('NFKD')
    .replace(/[\u0300-\u036f]|[\s\p{Cf}\p{Pd}_]/gu, '')
    .replace(/[^ -~]/g, (letter) => LOOKALIKES.get(letter) ?? letter);
}

export function difference(copy: string, original: string): CopyDifference {
  const { head: start, tail } = sharedEnds(copy, original);
  const end = copy.length - tail;
  return { start, end, got: copy.slice(start, end), lost: original.slice(start, original.length - tail) };
}

function isSwap({ got, lost }: CopyDifference): boolean {
  return got.length === 2 && lost === got.charAt(1) + got.charAt(0);
}

/** The word or the code in which the difference starts. */
function runAt(original: string, { start }: CopyDifference, runs: RegExp): TextRange & { text: string } {
  for (const { 0: text, index } of original.matchAll(runs))
    if (start >= index && start <= index + text.length)
      return { text, start: index, end: index + text.length };
  return { text: '', start, end: start };
}

/** Hashes and random IDs have no neighbours, unlike counters, dates and versions. */
function isMiscopiedCode(original: string, change: CopyDifference, role: Role): boolean {
  const { got, lost, start } = change;
  const { text, end } = runAt(original, change, /[\da-f]{8}(?:-[\da-f]{4,12}){4}|[A-Za-z\d]+/gi);
  const atEnd = start + lost.length >= end;
  // Git and Docker take the start of a hash.
  if (atEnd && got === '' && /^(?=.*[a-f])[\da-f]{8,}$/.test(text)) return false;
  // An ID is only of use whole, so a lost character or two that changed places spoil even a short one.
  const isId = role === 'identifier' && original.length >= 6 && /\d|^[A-Z]+$/.test(original);
  const isCounter = text.length < 3 || (/^\d+$/.test(lost) && /^[a-z]*\d{1,2}$/.test(text));
  if (isId && !isCounter && (isSwap(change) || (got === '' && lost.length === 1))) return true;
  // A series counts up in its last digits.
  if (distance(got, lost) > 2 || (atEnd && (got === '' || lost === '' || /^\d+$/.test(got + lost))))
    return false;
  if (text.length >= 7 && (text.match(/\d[a-z]|[a-z]\d/gi)?.length ?? 0) >= 3) return true;
  const isNumber =
    role !== 'path' && role !== 'url' && /\d{6}/.test(text) && !/^\D*(?:19|20)\d\d[01]\d/.test(text);
  return isNumber && (isSwap(change) || (got + lost).length === 1);
}

function isMisspelt(original: string, change: CopyDifference): boolean {
  const { got, lost, start } = change;
  const changed = got + lost;
  const word = runAt(original, change, /\p{Lu}?\p{Ll}+|\p{Lu}+(?!\p{Ll})/gu);
  const isExtension = original[word.start - 1] === '.' && word.end === original.length;
  if (!/^\p{L}+$/u.test(changed) || word.text.length < 5 || isExtension) return false;
  if (isSwap(change)) return true;
  if ((got === '' || lost === '') && original.slice(0, start).endsWith(changed))
    return changed.length <= MAX_SLIP;
  // Other words differ at their ends: `user` and `users`, `reader` and `header`, `ClientA` and `ClientB`.
  if (start === word.start || /\p{Lu}/u.test(changed)) return false;
  if (start + lost.length >= word.end) return changed === 's' && /[/\\]/.test(original.slice(word.end));
  return changed.length === 1 || (got.length === 1 && lost.length === 1 && word.text.length >= 7);
}

function folderSlip(copy: string, original: string): Slip | null {
  const [parts = [], known = []] = [copy, original].map((path) => path.split(/[/\\]/));
  const { head, tail } = sharedEnds(parts, known);
  const [got, lost] = [parts, known].map((list) => list.slice(head, list.length - tail));
  if (tail > 0 && got?.length === 0 && lost?.length === 1) return 'folder-dropped';
  return tail > 0 && got?.length === 2 && got.toReversed().join('/') === lost?.join('/')
    ? 'folders-swapped'
    : null;
}

/** `null` where `copy` is a value of its own. */
export function align(copy: string, original: string, role: Role): Slip | null {
  const change = difference(copy, original);
  // `_layout.py` is the private twin of `layout.py`, and both may exist.
  const isTwin = /^_+$/.test(change.got + change.lost) && /(?:^|[/\\])_*$/.test(copy.slice(0, change.start));
  if (copy === original || (isTwin && role !== 'enum')) return null;
  const at = copy.indexOf(original);
  if (at !== -1 && STRAY.test(copy.slice(0, at)) && STRAY.test(copy.slice(at + original.length)))
    return at > 0 ? 'stray-start' : 'stray-end';
  if (skeleton(copy) === skeleton(original)) {
    const same = (tidy: (name: string) => string): boolean => tidy(copy) === tidy(original);
    if (same((name) => name.replace(/\s/g, ''))) return 'spacing';
    if (same((name) => name.toLowerCase())) return 'case';
    return same((name) => name.toLowerCase().replace(/[ _-]/g, '')) ? 'separator' : 'lookalike';
  }
  // A stray token can take the place of a name's first piece.
  if (
    change.start === 0 &&
    change.got !== '' &&
    STRAY.test(change.got) &&
    /^[a-z\d][\w-]*$/i.test(change.lost)
  )
    return 'stray-start';
  if (original === `.${copy}`) return 'dot';
  if (isMiscopiedCode(original, change, role)) return 'code';
  return isMisspelt(original, change) ? 'spelling' : role === 'path' ? folderSlip(copy, original) : null;
}
