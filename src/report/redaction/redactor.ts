/** Replaces known secrets wherever they stand: escaped, cut short, or spread over pieces. */
import type { TextRange } from '../../dialects/types';
import { remaindersIn, SHORTEST_REMAINDER, startAtEnd } from './cut-short';
import { cutPieces, merged, outside, type Cut } from './cuts';
import { escapeBefore, layersOf } from './escapes';
import { isCredential, isName, type Secret } from './secret';
import { isOrdinary, isWeak, isWords } from './stand-ins';
import { slotsOf } from './structure';
import { TextIndex } from './text-index';

export { cutPieces, type Cut } from './cuts';

export interface Replacement extends Secret {
  placeholder: string;
  /** How many places were replaced, in all that the redactor was given. */
  count: number;
}

/** A stretch of a credential counts from this length, as where a limit cut the key that a model was copying. */
const FRAGMENT = 12;
/** A user name of this length is part of another word only before one of `ENDINGS`. */
const LONG_NAME = 8;
const ENDINGS = /^(?:ings?|e?d|e?rs?|ly|ments?|ships?|al|able)(?![a-z])/;
/** Not the letters of scripts that have no spaces between words. */
const WORD = /[\p{Lu}\p{Ll}\p{N}]/u;

/** Lower case at the same offsets. */
function folded(text: string): string {
  return text.replaceAll('İ', 'i').toLowerCase();
}

/** `anna.kowalski` is `anna-kowalski` in a folder that is named after a path, and `annakowalski` in a damaged one. */
function spellings({ kind, text }: Secret): string[] {
  const name = folded(text);
  if (kind !== 'user') return [name, name.normalize('NFC'), name.normalize('NFD')];
  return [name, ...['-', '_', '.', ' ', '/', ''].map((joint) => name.replace(/[._ -]/g, joint))];
}

/** No key or tool is named like this, so it is replaced even where a name stands. */
function isNoName({ secret }: Cut): boolean {
  return secret !== null && !isName(secret) && secret.text.length >= 8 && /(?:\d\D*){3}/.test(secret.text);
}

function fragments(secrets: readonly Secret[], length: number): TextIndex<Secret> {
  const all = new TextIndex<Secret>();
  for (const secret of secrets) {
    for (let at = 0; !secret.lead && at + length <= secret.text.length; at++) {
      const part = secret.text.slice(at, at + length);
      // The words in a secret are everyone's.
      if (new Set(part).size > 3 && !isWords(part)) all.add(part, secret);
    }
  }
  return all;
}

/** Names and plain words count only as whole words, and the shortest not even in `max_tokens` or `Math.max(`. */
function standsAlone(text: string, start: number, end: number, secret: Secret): boolean {
  if (!isName(secret) && !(isCredential(secret) && isWeak(secret.text))) return true;
  const [before, after] = [text.charAt(start - 1), text.charAt(end)];
  // A path that lost its slashes.
  if (
    secret.kind === 'user' &&
    secret.text.length >= 4 &&
    /(?:Users|home)[\\/]?$/.test(text.slice(Math.max(0, start - 6), start))
  )
    return true;
  if (secret.kind === 'user' && secret.text.length >= LONG_NAME)
    return !/^[a-z]+$/i.test(secret.text) || !ENDINGS.test(text.slice(end, end + 6));
  // Joined to its option, as in `mysql -hdb7`.
  if (secret.kind === 'host' && /\s-[hHS]$/.test(text.slice(Math.max(0, start - 3), start)))
    return !WORD.test(after);
  // The home folder `/app` is not the end of `src/app`.
  if (
    secret.kind === 'home' &&
    /^\/[^/]+$/.test(secret.text) &&
    /[\w.]/.test(before) &&
    escapeBefore(text, start - 1) === 0
  )
    return false;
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

export class Redactor {
  /** Those that were met, in the order in which they were first replaced. */
  readonly replacements = new Map<string, Replacement>();
  private readonly counts = new Map<string, number>();
  private readonly exact = new TextIndex<Secret>();
  /** Found in any case: names, and the texts that the user typed. */
  private readonly names = new TextIndex<Secret>();
  /** Ordinary words, each with the text that leads to it. */
  private readonly led = new TextIndex<Secret>();
  private readonly kept = new TextIndex<{ isPersonal: boolean }>();
  private readonly long: TextIndex<Secret>;
  private short: TextIndex<Secret> | undefined;
  readonly secrets: readonly Secret[];

  constructor(found: readonly Secret[], keep: readonly string[] = []) {
    const keptNames = new Set(keep.map(folded));
    this.secrets = found.filter(
      (one) => !(isName(one) ? keptNames.has(folded(one.text)) : keep.includes(one.text)),
    );
    const personal = new Set(
      found.filter(({ kind }) => kind === 'home' || kind === 'e-mail').map(({ text }) => text),
    );
    for (const text of keep) this.kept.add(text, { isPersonal: personal.has(text) });
    for (const secret of this.secrets) {
      const isTyped = secret.kind === 'custom' && secret.pattern === undefined;
      if (isName(secret) || isTyped) for (const name of spellings(secret)) this.names.add(name, secret);
      else if (secret.lead) for (const lead of secret.lead) this.led.add(lead + secret.text, secret);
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
    return merged([...more, ...this.occurrences(whole, quotations)]);
  }

  private occurrences(whole: string, quotations: boolean): Cut[] {
    const cuts: Cut[] = [];
    const names: Cut[] = [];
    const stretches: Cut[] = [];
    const kept: TextRange[] = [];
    const keptPersonal: TextRange[] = [];
    const parts = quotations
      ? (this.short ??= fragments(
          this.secrets.filter((one) => !isName(one)),
          SHORTEST_REMAINDER,
        ))
      : this.long;
    for (const { text, origin } of this.secrets.length > 0 ? layersOf(whole) : []) {
      const cut = (start: number, end: number, secret: Secret): Cut => {
        // Half an escape would leave JSON invalid.
        const from = origin(start - escapeBefore(text, start));
        const to = origin(end);
        return { start: from, end: to + (escapeBefore(whole, to) === 1 ? 1 : 0), secret };
      };
      const addAlone = (start: number, end: number, secret: Secret): void => {
        if (standsAlone(text, start, end, secret))
          (isName(secret) ? names : cuts).push(cut(start, end, secret));
      };
      this.exact.search(text, addAlone);
      this.names.search(folded(text), addAlone);
      this.led.search(text, (_, end, secret) => {
        if (!WORD.test(text.charAt(end))) cuts.push(cut(end - secret.text.length, end, secret));
      });
      parts.search(text, (start, end, secret) => stretches.push(cut(start, end, secret)));
      for (const secret of quotations ? this.secrets.filter(({ lead }) => !lead) : [])
        for (const { start, end } of remaindersIn(text, secret.text))
          if (standsAlone(text, start, end, secret)) stretches.push(cut(start, end, secret));
      for (const secret of text.includes('\uFFFD') ? this.secrets : []) {
        const spelling = damagedSpelling(secret);
        for (const { 0: found, index } of spelling ? text.matchAll(spelling) : [])
          if (found.includes('\uFFFD')) stretches.push(cut(index, index + found.length, secret));
      }
      this.kept.search(text, (start, end, { isPersonal }) => {
        const range = { start: origin(start), end: origin(end) };
        kept.push(range);
        if (isPersonal) keptPersonal.push(range);
      });
    }
    // Another secret inside a kept text stays hidden, but for the name that a home folder or an address consists of.
    return [...cuts, ...outside(names, keptPersonal), ...outside(stretches, kept)];
  }

  /** The start of a secret at the very end of an output, where a limit or a stop string cut it. */
  cutOff(text: string): Cut[] {
    for (const secret of this.secrets) {
      if (secret.lead || isName(secret)) continue;
      const start = text.length - startAtEnd(text, secret.text);
      if (start < text.length && !(isCredential(secret) && isOrdinary(text.slice(start))))
        return [{ start, end: text.length, secret }];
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

  /** Only inside strings that are not structure, so that the JSON keeps its shape, its order and its numbers, but for a numeric password. */
  json(text: string): string {
    const cuts = this.cuts(text);
    let result = '';
    let done = 0;
    let first = 0;
    for (const { start, end, isStructure, quote } of cuts.length > 0 ? slotsOf(text) : []) {
      while ((cuts[first]?.end ?? Infinity) <= start) first++;
      for (let at = first, cut = cuts[at]; cut !== undefined && cut.start < end; cut = cuts[++at]) {
        if (start === end || (isStructure && !isNoName(cut))) continue;
        if (quote !== undefined && (cut.start > start || cut.end < end)) continue;
        result += text.slice(done, Math.max(start, cut.start));
        result += `${quote ?? ''}${this.placeholderOf(cut)}${quote ?? ''}`;
        done = Math.min(end, cut.end);
      }
    }
    return result + text.slice(done);
  }

  /** A rule's name may hold no `_` or `/`. */
  grammar(text: string): string {
    return this.text(text).replace(
      /"(?:[^"\\]|\\.)*"|\[(?:[^\]\\]|\\.)*\]|#.*|\/?REDACTED_[A-Z_]+\d+/g,
      (found) => (/^["[#]/.test(found) ? found : found.replace('/', '').replaceAll('_', '-')),
    );
  }
}
