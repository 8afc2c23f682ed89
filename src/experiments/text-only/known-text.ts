/**
 * What the tokens of a text-only turn must spell. Where the text is only implied by the parsed message, it leaves
 * open what a server's parser drops or makes up: the whitespace of the layout, and call numbers.
 * Offsets count bytes, since tokens end inside characters.
 */
import type { Span } from '../../dialects/types';
import { byteText } from '../gap-fit';

const SPACE = /[ \t\r\n]/;
const DIGIT = /\d/;
/** Whitespace can stand beside these without becoming part of a name or a string. */
const PUNCTUATION = /[{}[\]:,]/;
const GRAMMAR_RULES = 'space ::= [ \\t\\r\\n]{0,40}';

/** `bytes` are whole characters. */
export function literal(bytes: string): string {
  const escaped = Buffer.from(bytes, 'latin1')
    .toString()
    .replace(/["\\]|[^ -\uFFFF]/g, (found) => `\\x${found.charCodeAt(0).toString(16).padStart(2, '0')}`);
  return `"${escaped}"`;
}

export class KnownText {
  private bytes = '';
  /** Offsets before which any whitespace may stand. */
  private readonly spaces = new Set<number>();
  /** Offsets at which any digit may stand. */
  private readonly digits = new Set<number>();

  get length(): number {
    return this.bytes.length;
  }

  addExact(text: string): void {
    this.bytes += byteText(text);
  }

  /** A part of the text that the message implies. */
  addImplied(kind: Span['kind'], text: string): void {
    if (kind === 'marker' || kind === 'syntax') this.addLayout(text, kind === 'marker');
    else if (kind !== 'content' && kind !== 'reasoning') this.addExact(text);
    else {
      this.allowSpace();
      this.addExact(text.replace(/^[ \t\r\n]+/, '').replace(/(?<![ \t\r\n])[ \t\r\n]+$/, ''));
      this.allowSpace();
    }
  }

  allowSpace(): void {
    this.spaces.add(this.length);
  }

  /** The offset after a piece that starts at `from`, or `null` if it does not fit there. */
  after(from: number, piece: string): number | null {
    let at = from;
    for (const byte of piece) {
      if (this.bytes[at] === byte || (this.digits.has(at) && DIGIT.test(byte))) at++;
      else if (!this.spaces.has(at) || !SPACE.test(byte)) return null;
    }
    return at;
  }

  startsCharacter(offset: number): boolean {
    return (this.bytes.charCodeAt(offset) & 0xc0) !== 0x80;
  }

  /** Two runs of tokens that both reach this offset have spelled all that comes before it. */
  isJoint(offset: number): boolean {
    return this.startsCharacter(offset) && !this.spaces.has(offset);
  }

  /** GBNF for the text between two characters. */
  grammar(from: number, to: number): string {
    const parts: string[] = [];
    let start = from;
    for (let at = from; at <= to; at++) {
      const isDigit = at < to && this.digits.has(at);
      if (at < to && !isDigit && !this.spaces.has(at)) continue;
      parts.push(literal(this.bytes.slice(start, at)));
      if (this.spaces.has(at)) parts.push('space');
      if (isDigit) parts.push('[0-9]');
      start = isDigit ? at + 1 : at;
    }
    return `root ::= ${parts.join(' ')}\n${GRAMMAR_RULES}\n`;
  }

  private addLayout(text: string, isMarker: boolean): void {
    for (const character of text) {
      if (SPACE.test(character)) {
        this.allowSpace();
        continue;
      }
      if (PUNCTUATION.test(character) || (isMarker && character === '<')) this.allowSpace();
      if (DIGIT.test(character)) this.digits.add(this.length);
      this.addExact(character);
      if (PUNCTUATION.test(character) || (isMarker && character === '>')) this.allowSpace();
    }
  }
}
