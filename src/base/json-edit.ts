/**
 * Edits JSON as text, so that every byte outside an edit survives: key order, the spelling of numbers,
 * whitespace and, if the text was decoded as latin1, invalid UTF-8.
 */
import type { JsonObject } from './json';

export const CUT = null;

/** For each key: `CUT`, JSON text to replace the value, or edits for the object (or objects) within. */
export interface Edits {
  readonly [key: string]: Edits | string | typeof CUT;
}

const QUOTE = 0x22;
const COMMA = 0x2c;
const COLON = 0x3a;
const BACKSLASH = 0x5c;
const OPEN_ARRAY = 0x5b;
const CLOSE_ARRAY = 0x5d;
const OPEN_OBJECT = 0x7b;
const CLOSE_OBJECT = 0x7d;

const SCALAR = /[^,}\] \t\r\n]*/y;
/** Skips what cannot change the depth, faster than a loop does. The bound keeps the pattern's stack small. */
const FLAT_RUN = /(?:[^"{}[\]]+|"[^"\\]*"|\[[\d,]*\]){0,256}/y;

/** One pass over the text. It follows the structure and does not validate what it skips. */
class Editor {
  private at = 0;
  private copiedTo = 0;
  private output = '';

  constructor(private readonly text: string) {}

  run(edits: Edits): string {
    this.value(edits);
    if (!Number.isNaN(this.peek())) throw new SyntaxError('Text follows the value.');
    return this.output + this.text.slice(this.copiedTo);
  }

  private replace(from: number, to: number, replacement: string): void {
    this.output += this.text.slice(this.copiedTo, from) + replacement;
    this.copiedTo = to;
  }

  /** Moves to the next character that is not whitespace. */
  private peek(): number {
    while (this.text.charCodeAt(this.at) <= 0x20) this.at++;
    return this.text.charCodeAt(this.at);
  }

  private take(code: number): boolean {
    if (this.peek() !== code) return false;
    this.at++;
    return true;
  }

  private expect(code: number): void {
    if (!this.take(code)) throw new SyntaxError(`Expected ${String.fromCharCode(code)}.`);
  }

  private value(edits: Edits): void {
    if (this.take(OPEN_OBJECT)) return this.members(edits);
    if (!this.take(OPEN_ARRAY)) return this.skipValue();
    if (this.take(CLOSE_ARRAY)) return;
    do this.value(edits);
    while (this.take(COMMA));
    this.expect(CLOSE_ARRAY);
  }

  private members(edits: Edits): void {
    if (this.take(CLOSE_OBJECT)) return;
    let keptOne = false;
    let previousEnd = -1;
    do {
      this.peek();
      const start = this.at;
      const key = this.key();
      const edit = Object.hasOwn(edits, key) ? edits[key] : undefined;
      this.peek();
      const valueStart = this.at;
      // The first member that stays must lose the comma that cut members left before it.
      if (!keptOne && previousEnd >= 0) this.replace(previousEnd, start, '');

      if (typeof edit === 'object' && edit !== CUT) this.value(edit);
      else this.skipValue();
      if (typeof edit === 'string') this.replace(valueStart, this.at, edit);
      if (edit === CUT) this.replace(keptOne ? previousEnd : start, this.at, '');
      else keptOne = true;
      previousEnd = this.at;
    } while (this.take(COMMA));
    this.expect(CLOSE_OBJECT);
  }

  private key(): string {
    this.expect(QUOTE);
    const start = this.at;
    this.at = stringEnd(this.text, start);
    const key = this.text.slice(start, this.at - 1);
    this.expect(COLON);
    return key.includes('\\') ? String(JSON.parse(`"${key}"`)) : key;
  }

  private skipValue(): void {
    const { text } = this;
    const first = text.charCodeAt(this.at);
    if (first === QUOTE) this.at = stringEnd(text, this.at + 1);
    else if (first === OPEN_OBJECT || first === OPEN_ARRAY) this.at = containerEnd(text, this.at);
    else this.at = matchEnd(SCALAR, text, this.at);
  }
}

function matchEnd(pattern: RegExp, text: string, from: number): number {
  pattern.lastIndex = from;
  return pattern.test(text) ? pattern.lastIndex : from;
}

function containerEnd(text: string, from: number): number {
  let depth = 0;
  for (let at = from; at < text.length; at = matchEnd(FLAT_RUN, text, at)) {
    const code = text.charCodeAt(at++);
    if (code === QUOTE) at = stringEnd(text, at);
    else if (code === OPEN_OBJECT || code === OPEN_ARRAY) depth++;
    else if ((code === CLOSE_OBJECT || code === CLOSE_ARRAY) && --depth === 0) return at;
  }
  throw new SyntaxError('An object or an array does not end.');
}

function stringEnd(text: string, from: number): number {
  for (let at = from; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code === QUOTE) return at + 1;
    if (code === BACKSLASH) at++;
  }
  throw new SyntaxError('A string does not end.');
}

/** Text whose structure is broken comes back as it is. */
export function editJson(text: string, edits: Edits): string {
  try {
    return new Editor(text).run(edits);
  } catch {
    return text;
  }
}

/** `text` must be a JSON object, and `parsed` what it means. New members go last. */
export function setMembers(text: string, parsed: JsonObject, members: JsonObject): string {
  const replaced: Record<string, string> = {};
  let appended = '';
  for (const [key, value] of Object.entries(members)) {
    if (Object.hasOwn(parsed, key)) replaced[key] = JSON.stringify(value);
    else appended += `,${JSON.stringify(key)}:${JSON.stringify(value)}`;
  }
  const edited = Object.keys(replaced).length > 0 ? editJson(text, replaced) : text;
  const close = edited.lastIndexOf('}');
  const isEmpty = Object.keys(parsed).length === 0;
  return edited.slice(0, close) + appended.slice(isEmpty ? 1 : 0) + edited.slice(close);
}
