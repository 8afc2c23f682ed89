/** Replaces known secrets wherever they stand: escaped, cut short, or spread over pieces. */
import type { TextRange } from '../../dialects/types';
import { escapeBefore, layersOf } from './escapes';
import type { Secret } from './find-secrets';

export interface Replacement extends Secret {
  placeholder: string;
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
const WORD = /[\p{L}\p{N}]/u;

function isCredential({ kind }: Secret): boolean {
  return kind === 'key' || kind === 'password' || kind === 'private key';
}

function fragments(secrets: readonly Secret[], length: number): Map<string, Secret> {
  const all = new Map<string, Secret>();
  for (const secret of secrets) {
    for (let at = 0; at + length <= secret.text.length; at++) {
      const part = secret.text.slice(at, at + length);
      if (new Set(part).size > 3 && !all.has(part)) all.set(part, secret);
    }
  }
  return all;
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
  private readonly long: Map<string, Secret>;
  private readonly short: Map<string, Secret>;

  constructor(private readonly secrets: readonly Secret[]) {
    this.long = fragments(secrets.filter(isCredential), FRAGMENT);
    this.short = fragments(secrets, SHORT_FRAGMENT);
  }

  /** Plain letters, so that it is valid in JSON, a grammar and a shell, and starts no finding. */
  readonly placeholderOf = ({ secret, placeholder = '' }: Cut): string => {
    if (secret === null) return placeholder;
    let known = this.replacements.get(secret.text);
    if (known === undefined) {
      const number = [...this.replacements.values()].filter(({ kind }) => kind === secret.kind).length + 1;
      const name = `REDACTED_${secret.kind.toUpperCase().replace(' ', '_').replace('-', '')}_${number}`;
      known = { ...secret, placeholder: secret.kind === 'home' ? `/${name}` : name };
      this.replacements.set(secret.text, known);
    }
    return known.placeholder;
  };

  cuts(whole: string, quotations = false, more: readonly Cut[] = []): Cut[] {
    const cuts = [...more];
    for (const { text, origin } of this.secrets.length > 0 ? layersOf(whole) : []) {
      const add = (start: number, end: number, secret: Secret): void => {
        // Half an escape would leave JSON invalid.
        const from = origin(start - escapeBefore(text, start));
        const to = origin(end);
        cuts.push({ start: from, end: to + (escapeBefore(whole, to) === 1 ? 1 : 0), secret });
      };
      for (const secret of this.secrets) {
        const isName = secret.kind === 'user' || secret.kind === 'host' || secret.kind === 'home';
        for (let at = text.indexOf(secret.text); at !== -1; at = text.indexOf(secret.text, at + 1)) {
          const end = at + secret.text.length;
          const inWord =
            WORD.test(text.charAt(end)) || (WORD.test(text.charAt(at - 1)) && WORD.test(text.charAt(at)));
          if (!isName || !inWord) add(at, end, secret);
        }
      }
      const [known, length] = quotations ? [this.short, SHORT_FRAGMENT] : [this.long, FRAGMENT];
      for (let at = 0; known.size > 0 && at + length <= text.length; at++) {
        const secret = known.get(text.slice(at, at + length));
        if (secret) add(at, at + length, secret);
      }
    }
    return merged(cuts);
  }

  /** The pieces are parts of one text, and a secret may lie across any of their borders. */
  pieces(pieces: readonly string[], quotations = false): string[] {
    const text = pieces.join('');
    let end = 0;
    const ranges = pieces.map((piece) => ({ start: end, end: (end += piece.length) }));
    const left = cutPieces(text, ranges, this.cuts(text, quotations), this.placeholderOf);
    return pieces.map((piece, at) => left[at] ?? piece);
  }

  readonly text = (text: string): string => this.pieces([text]).join('');

  /** For sentences of ours, which quote values cut short. */
  readonly sentence = (text: string): string =>
    this.text(text).replace(/`[^`]*`/g, (quoted) =>
      quoted.includes('…') ? this.pieces([quoted], true).join('') : quoted,
    );

  /** Only inside strings, so that the JSON stays valid and keeps its order and its numbers. */
  json(text: string): string {
    return text.replace(/"([^"\\]*(?:\\.[^"\\]*)*)"/g, (_, inner: string) => `"${this.text(inner)}"`);
  }

  /** Whether a candidate's text holds a secret, or is enough of one to help rebuild it. */
  betrays(piece: string): boolean {
    const core = piece.replace(/^[\s"'`]+|[\s"'`,]+$/g, '');
    const telling =
      core.length >= 3 && this.secrets.some(({ text, kind }) => kind !== 'home' && text.includes(core));
    return telling || this.cuts(piece).length > 0;
  }
}
