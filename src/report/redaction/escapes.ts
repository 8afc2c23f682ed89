/** A secret can be escaped several times over: arguments are JSON inside JSON, and a grammar quotes that again. */
import { firstWhere } from '../../turn/column';

export interface Layer {
  text: string;
  /** Where an offset of `text` is in the outermost text. */
  origin: (offset: number) => number;
}

const BACKSLASHED = /\\(?:u[\da-fA-F]{4}|x[\da-fA-F]{2}|["'\\/bfnrt])/g;
const PERCENT =
  /%[2-7][\da-fA-F]|%[c-dC-D][\da-fA-F]%[89abAB][\da-fA-F]|%[eE][\da-fA-F](?:%[89abAB][\da-fA-F]){2}/g;
const NAMED: Readonly<Record<string, string>> = { b: '\b', f: '\f', n: '\n', r: '\r', t: '\t' };
const MAX_LAYERS = 4;
const utf8 = new TextDecoder('utf-8', { ignoreBOM: true });

function decodeEscape(escape: string): string {
  if (escape.startsWith('%'))
    return utf8.decode(Uint8Array.from(escape.slice(1).split('%'), (hex) => parseInt(hex, 16))).charAt(0);
  if (escape.length > 2) return String.fromCharCode(parseInt(escape.slice(2), 16));
  return NAMED[escape.charAt(1)] ?? escape.charAt(1);
}

function peel({ text, origin }: Layer, escapes: RegExp): Layer | null {
  const ends: number[] = [];
  const shifts: number[] = [];
  let shift = 0;
  const decoded = text.replace(escapes, (escape: string, at: number) => {
    ends.push(at - shift + 1);
    shifts.push((shift += escape.length - 1));
    return decodeEscape(escape);
  });
  if (shift === 0) return null;
  const shiftAt = (offset: number): number =>
    shifts[firstWhere(ends.length, (at) => (ends[at] ?? 0) > offset) - 1] ?? 0;
  return { text: decoded, origin: (offset) => origin(offset + shiftAt(offset)) };
}

export function withoutBackslashes(layer: Layer): Layer | null {
  return peel(layer, BACKSLASHED);
}

export function unescaped(text: string): string {
  return text.replace(BACKSLASHED, decodeEscape);
}

/** The text as it is, then with each level of escapes decoded. A secret may hold `%41` itself, so those are decoded apart. */
export function* layersOf(text: string): Generator<Layer> {
  let layer: Layer | null = { text, origin: (offset) => offset };
  for (let depth = 0; layer !== null && depth < MAX_LAYERS; depth++, layer = withoutBackslashes(layer)) {
    yield layer;
    const once = peel(layer, PERCENT);
    const twice = once && peel(once, PERCENT);
    yield* [once, twice].filter((decoded) => decoded !== null);
  }
}

export function withoutPercents(text: string): string {
  return text.replace(PERCENT, decodeEscape);
}

/** How much of an escape stands before `offset`, where that falls inside one. */
export function escapeBefore(text: string, offset: number): number {
  for (let back = 1; back <= Math.min(5, offset); back++) {
    const start = offset - back;
    if (text[start] !== '\\') continue;
    let slashes = 1;
    while (text[start - slashes] === '\\' && slashes < 64) slashes++;
    const length = /^\\(?:u[\da-fA-F]{4}|["\\/bfnrt])/.exec(text.slice(start, start + 6))?.[0].length ?? 0;
    return slashes % 2 === 1 && length > back ? back : 0;
  }
  return 0;
}
