/** Replaces known secrets wherever they stand: escaped, cut short, or spread over pieces. */
import type { TextRange } from '../../dialects/types';
import { escapeBefore, layersOf } from './escapes';
import type { Secret } from './find-secrets';
import { isWeak } from './stand-ins';
import { TextIndex } from './text-index';

export interface Replacement extends Secret {
  placeholder: string;
  /** How many places were replaced, in all that the redactor was given. */
  count: number;
}

export interface Cut extends TextRange {
  secret: Secret | null;
  /** For a cut that hides no one secret. */
  placeholder?: string;
}

/** A stretch of a credential counts from this length, as where a limit cut the key that a model was copying. */
const FRAGMENT = 12;
/** The same, for any secret, in texts that are known to hold cut quotations. */
const SHORT_FRAGMENT = 6;
/** Not the letters of scripts that have no spaces between words. */
const WORD = /[\p{Lu}\p{Ll}\p{N}]/u;

function isCredential({ kind }: Secret): boolean {
  return kind === 'key' || kind === 'password' || kind === 'private key';
}

function isName({ kind }: Secret): boolean {
  return kind === 'user' || kind === 'host' || kind === 'home';
}

/** Lower case at the same offsets. */
function folded(text: string): string {
  return text.replaceAll('İ', 'i').toLowerCase();
}

function fragments(secrets: readonly Secret[], length: number): TextIndex<Secret> {
  const all = new TextIndex<Secret>();
  for (const secret of secrets) {
    for (let at = 0; !secret.lead && at + length <= secret.text.length; at++) {
      const part = secret.text.slice(at, at + length);
      if (new Set(part).size > 3) all.add(part, secret);
    }
  }
  return all;
}

/** Names and plain words count only as whole words, and the shortest not even in `max_tokens` or `Math.max(`. */
function standsAlone(text: string, start: number, end: number, secret: Secret): boolean {
  if (secret.lead)
    return secret.lead.some((lead) => text.endsWith(lead, start)) && !WORD.test(text.charAt(end));
  if (!isName(secret) && !(isCredential(secret) && isWeak(secret.text))) return true;
  const [before, after] = [text.charAt(start - 1), text.charAt(end)];
  if (/^[a-z]{1,4}$/i.test(secret.text) && isName(secret) && (before === '_' || /[_(]/.test(after)))
    return false;
  return (
    !(WORD.test(after) && WORD.test(text.charAt(end - 1))) &&
    !(WORD.test(before) && WORD.test(text.charAt(start)))
  );
}

/** A log saved as text loses the bytes of a split character, and keeps the rest of the secret around it. */
function damagedSpelling({ text }: Secret): RegExp | null {
  const plain = text.split(/[^ -~\s]+/);
  if (plain.length === 1 || plain.join('').length < 3) return null;
  return new RegExp(plain.map((part) => part.replace(/\W/g, '\\$&')).join(String.raw`[^ -~\s]{1,80}`), 'g');
}

/** Cuts that lie wholly inside a text that the user keeps are not made. */
function outside(cuts: Cut[], kept: TextRange[]): Cut[] {
  kept.sort((a, b) => a.start - b.start);
  let next = 0;
  let reach = -1;
  return cuts
    .sort((a, b) => a.start - b.start)
    .filter(({ start, end }) => {
      for (; (kept[next]?.start ?? Infinity) <= start; next++) reach = Math.max(reach, kept[next]?.end ?? -1);
      return end > reach;
    });
}

/** Overlapping cuts become one, under the longest secret. */
function merged(cuts: Cut[]): Cut[] {
  const result: Cut[] = [];
  for (const cut of cuts.sort((a, b) => a.start - b.start || b.end - a.end)) {
    const last = result.at(-1);
    if (last === undefined || cut.start >= last.end) result.push({ ...cut });
    else last.end = Math.max(last.end, cut.end);
  }
  return result;
}

/** Gives each piece of a text what is left of it. A cut's placeholder goes to the first piece that can take it. */
export function cutPieces(
  text: string,
  pieces: readonly TextRange[],
  cuts: readonly Cut[],
  placeholderOf: (cut: Cut) => string,
): (string | null)[] {
  let first = 0;
  let placed = -1;
  return pieces.map(({ start, end }) => {
    while ((cuts[first]?.end ?? Infinity) <= start) first++;
    let left: string | null = null;
    let from = start;
    for (let at = first, cut = cuts[at]; cut !== undefined && cut.start < end; cut = cuts[++at]) {
      left =
        (left ?? '') + text.slice(from, Math.max(from, cut.start)) + (at > placed ? placeholderOf(cut) : '');
      placed = Math.max(placed, at);
      from = Math.min(end, cut.end);
    }
    return left === null ? null : left + text.slice(from, end);
  });
}

export class Redactor {
  /** Those that were met, in the order in which they were first replaced. */
  readonly replacements = new Map<string, Replacement>();
  private readonly counts = new Map<string, number>();
  private readonly exact = new TextIndex<Secret>();
  private readonly names = new TextIndex<Secret>();
  private readonly kept = new TextIndex<true>();
  private readonly long: TextIndex<Secret>;
  private short: TextIndex<Secret> | undefined;
  readonly secrets: readonly Secret[];

  constructor(found: readonly Secret[], keep: readonly string[] = []) {
    const keptNames = new Set(keep.map(folded));
    this.secrets = found.filter(
      (one) => !(isName(one) ? keptNames.has(folded(one.text)) : keep.includes(one.text)),
    );
    for (const text of keep) this.kept.add(text, true);
    for (const secret of this.secrets) {
      if (isName(secret)) this.names.add(folded(secret.text), secret);
      else this.exact.add(secret.text, secret);
    }
    this.long = fragments(this.secrets.filter(isCredential), FRAGMENT);
  }

  /** Plain letters, so that it is valid in JSON, a grammar and a shell, and starts no finding. */
  readonly placeholderOf = ({ secret, placeholder = '' }: Cut): string => {
    if (secret === null) return placeholder;
    let known = this.replacements.get(secret.text);
    if (known === undefined) {
      const number = (this.counts.get(secret.kind) ?? 0) + 1;
      this.counts.set(secret.kind, number);
      const name = `REDACTED_${secret.kind.toUpperCase().replace(' ', '_').replace('-', '')}_${number}`;
      known = {
        kind: secret.kind,
        text: secret.text,
        ...(secret.pattern !== undefined && { pattern: secret.pattern }),
        count: 0,
        placeholder: secret.kind === 'home' ? `/${name}` : name,
      };
      this.replacements.set(secret.text, known);
    }
    known.count++;
    return known.placeholder;
  };

  cuts(whole: string, quotations = false, more: readonly Cut[] = []): Cut[] {
    const cuts: Cut[] = [];
    const kept: TextRange[] = [];
    const parts = quotations ? (this.short ??= fragments(this.secrets, SHORT_FRAGMENT)) : this.long;
    for (const { text, origin } of this.secrets.length > 0 ? layersOf(whole) : []) {
      const add = (start: number, end: number, secret: Secret): void => {
        // Half an escape would leave JSON invalid.
        const from = origin(start - escapeBefore(text, start));
        const to = origin(end);
        cuts.push({ start: from, end: to + (escapeBefore(whole, to) === 1 ? 1 : 0), secret });
      };
      const addAlone = (start: number, end: number, secret: Secret): void => {
        if (standsAlone(text, start, end, secret)) add(start, end, secret);
      };
      this.exact.search(text, addAlone);
      this.names.search(folded(text), addAlone);
      parts.search(text, add);
      for (const secret of text.includes('\uFFFD') ? this.secrets : []) {
        const spelling = damagedSpelling(secret);
        for (const { 0: found, index } of spelling ? text.matchAll(spelling) : [])
          if (found.includes('\uFFFD')) add(index, index + found.length, secret);
      }
      this.kept.search(text, (start, end) => kept.push({ start: origin(start), end: origin(end) }));
    }
    return merged([...more, ...outside(cuts, kept)]);
  }

  /** The start of a secret at the very end of an output, where a limit or a stop string cut it. */
  cutOff(text: string): Cut[] {
    for (const secret of this.secrets) {
      if (secret.lead || isName(secret) || secret.text.length <= SHORT_FRAGMENT) continue;
      const tail = text.slice(1 - secret.text.length);
      const at = tail.lastIndexOf(secret.text.slice(0, SHORT_FRAGMENT));
      if (at !== -1 && secret.text.startsWith(tail.slice(at)))
        return [{ start: text.length - tail.length + at, end: text.length, secret }];
    }
    return [];
  }

  /** The pieces are parts of one text, and a secret may lie across any of their borders. */
  pieces(pieces: readonly string[], quotations = false, more: readonly Cut[] = []): string[] {
    const text = pieces.join('');
    let end = 0;
    const ranges = pieces.map((piece) => ({ start: end, end: (end += piece.length) }));
    const left = cutPieces(text, ranges, this.cuts(text, quotations, more), this.placeholderOf);
    return pieces.map((piece, at) => left[at] ?? piece);
  }

  readonly text = (text: string): string => this.pieces([text]).join('');

  /** The same, for the model's output. */
  readonly output = (pieces: readonly string[]): string[] =>
    this.pieces(pieces, false, this.cutOff(pieces.join('')));

  /** For sentences of ours, which quote values cut short. */
  readonly sentence = (text: string): string =>
    this.text(text).replace(/`[^`]*`/g, (quoted) =>
      quoted.includes('…')
        ? this.pieces([quoted], true).join('')
        : `\`${this.output([quoted.slice(1, -1)]).join('')}\``,
    );

  /** Only inside strings, so that the JSON stays valid and keeps its order and its numbers, but for a numeric password. */
  json(text: string): string {
    return text.replace(
      /"([^"\\]*(?:\\.[^"\\]*)*)"(?:(\s*:\s*)(\d+)(?![.\deE]))?/g,
      (_, inner: string, colon = '', digits = '') => {
        const left = /pass|pwd|secret/i.test(inner) ? this.text(String(digits)) : String(digits);
        return `"${this.text(inner)}"${String(colon)}${left === digits ? left : `"${left}"`}`;
      },
    );
  }

  /** A rule's name may hold no `_` or `/`. */
  grammar(text: string): string {
    return this.text(text).replace(
      /"(?:[^"\\]|\\.)*"|\[(?:[^\]\\]|\\.)*\]|#.*|\/?REDACTED_[A-Z_]+\d+/g,
      (found) => (/^["[#]/.test(found) ? found : found.replace('/', '').replaceAll('_', '-')),
    );
  }
}
