/** Parses a trigger pattern: C++'s ECMAScript dialect, which works on bytes. */
import { pieceBytes } from '../../trace/piece';
import { GrammarProblem } from '../budget';
import { matchesChar, type CodeRange } from '../rules';
import { shorten } from '../../base/quote';

export interface ByteClass {
  ranges: readonly CodeRange[];
  negated: boolean;
}

export type Pattern =
  | ({ kind: 'byte' } & ByteClass)
  | { kind: 'sequence' | 'choice'; parts: Pattern[] }
  | { kind: 'repeat'; body: Pattern; min: number; max: number; greedy: boolean }
  | { kind: 'group'; body: Pattern; index: number }
  | { kind: 'lookahead'; body: Pattern; negated: boolean }
  | { kind: 'boundary'; negated: boolean }
  | { kind: 'start' };

const MAX_NESTING = 100;

/** From pairs of characters: `az` is a to z. */
function spans(pairs: string): CodeRange[] {
  return Array.from({ length: pairs.length / 2 }, (_, at) => [
    pairs.charCodeAt(2 * at),
    pairs.charCodeAt(2 * at + 1),
  ]);
}

export const WORD: ByteClass = { ranges: spans('09AZ__az'), negated: false };
const SHORTHANDS: Record<string, readonly CodeRange[]> = {
  d: spans('09'),
  s: spans('\t\r  '),
  w: WORD.ranges,
};
const NAMED_CLASSES = new Map(
  Object.entries({
    alnum: '09AZaz',
    alpha: 'AZaz',
    blank: '\t\t  ',
    cntrl: '\0\x1f\x7f\x7f',
    digit: '09',
    graph: '!~',
    lower: 'az',
    print: ' ~',
    punct: '!/:@[`{~',
    space: '\t\r  ',
    upper: 'AZ',
    xdigit: '09AFaf',
    d: '09',
    s: '\t\r  ',
    w: '09AZ__az',
  }).map(([name, pairs]) => [name, spans(pairs)]),
);
const CONTROLS: Record<string, number> = { '0': 0, b: 8, t: 9, n: 10, v: 11, f: 12, r: 13 };
const END: Pattern = { kind: 'lookahead', negated: true, body: { kind: 'byte', ranges: [], negated: true } };

function single(byte: number): Pattern {
  return { kind: 'byte', ranges: [[byte, byte]], negated: false };
}

export function literalPattern(word: string): Pattern {
  return { kind: 'sequence', parts: Array.from(pieceBytes(word), single) };
}

export function wholeText(body: Pattern): Pattern {
  return { kind: 'sequence', parts: [{ kind: 'start' }, body, END] };
}

export function parsePattern(source: string): Pattern {
  return new PatternParser(source).parse();
}

class PatternParser {
  /** One character for each byte of the pattern. */
  private readonly text: string;
  private at = 0;
  private groups = 0;

  constructor(private readonly source: string) {
    this.text = Array.from(pieceBytes(source), (byte) => String.fromCharCode(byte)).join('');
  }

  parse(): Pattern {
    const pattern = this.choice(0);
    return this.at < this.text.length ? this.fail('has an unmatched )') : pattern;
  }

  private fail(fault: string): never {
    throw new GrammarProblem(`The trigger pattern ${JSON.stringify(shorten(this.source))} ${fault}.`);
  }

  private unsupported(feature: string): never {
    this.fail(`uses ${feature}, which Tokenscope cannot run`);
  }

  private take(sticky: RegExp): RegExpExecArray | null {
    sticky.lastIndex = this.at;
    const found = sticky.exec(this.text);
    this.at += found?.[0].length ?? 0;
    return found;
  }

  private choice(depth: number): Pattern {
    if (depth > MAX_NESTING) this.fail(`nests over ${MAX_NESTING} deep`);
    const options: Pattern[] = [];
    do {
      const parts: Pattern[] = [];
      while (!['', '|', ')'].includes(this.text.charAt(this.at))) parts.push(this.repeated(this.atom(depth)));
      options.push({ kind: 'sequence', parts });
    } while (this.take(/\|/y));
    return { kind: 'choice', parts: options };
  }

  private repeated(body: Pattern): Pattern {
    const found = this.take(/(?:([*+?])|\{(\d+)(,?)(\d*)\})(\??)/y);
    if (!found) return body;
    const [, sign, low, comma, high, lazy] = found;
    const min = sign ? Number(sign === '+') : Number(low);
    const max = sign === '?' ? 1 : high ? Number(high) : sign || comma ? Infinity : min;
    if (max < min) this.fail('has a repetition whose maximum is below its minimum');
    return { kind: 'repeat', body, min, max, greedy: !lazy };
  }

  private atom(depth: number): Pattern {
    if (this.take(/[*+?{]/y)) this.fail('has a repetition that is malformed or repeats nothing');
    if (this.take(/\(/y)) return this.group(depth + 1);
    if (this.take(/\[/y)) return this.byteClass();
    if (this.take(/\^/y)) return { kind: 'start' };
    if (this.take(/\$/y)) return END;
    if (this.take(/\./y)) return { kind: 'byte', ranges: spans('\n\n\r\r'), negated: true };
    const boundary = this.take(/\\[bB]/y);
    if (boundary) return { kind: 'boundary', negated: boundary[0] === '\\B' };
    const member = this.member();
    return typeof member === 'number' ? single(member) : { kind: 'byte', ranges: member, negated: false };
  }

  private group(depth: number): Pattern {
    const marker = this.take(/\?.?/y)?.[0];
    if (marker && !['?:', '?=', '?!'].includes(marker))
      this.fail(`uses (${marker}, which llama.cpp's regular expressions do not have`);
    const index = marker ? this.groups : ++this.groups;
    const body = this.choice(depth);
    if (!this.take(/\)/y)) this.fail('has an unmatched (');
    if (!marker) return { kind: 'group', body, index };
    if (marker === '?=' && this.groups > index) this.unsupported('a capture group inside a lookahead');
    return marker === '?:' ? body : { kind: 'lookahead', body, negated: marker === '?!' };
  }

  private byteClass(): Pattern {
    const negated = this.take(/\^/y) !== null;
    const ranges: CodeRange[] = [];
    while (!this.take(/\]/y)) {
      const name = this.take(/\[:(\w+):\]/y)?.[1];
      if (name === undefined && this.take(/\[[:.=]/y))
        this.unsupported('a collating element or an equivalence class');
      const low =
        name === undefined ? this.member() : (NAMED_CLASSES.get(name) ?? this.fail('names an unknown class'));
      if (typeof low !== 'number') {
        ranges.push(...low);
        continue;
      }
      const high = this.take(/-(?!\])/y) ? this.member() : low;
      if (typeof high !== 'number' || high < low) this.fail('has an invalid range');
      ranges.push([low, high]);
    }
    return { kind: 'byte', ranges, negated };
  }

  /** One byte, or the bytes of a shorthand such as `\s`. */
  private member(): number | readonly CodeRange[] {
    const hex = this.take(/\\(?:x[0-9a-fA-F]{2}|u00[0-9a-fA-F]{2})/y);
    if (hex) return parseInt(hex[0].slice(2), 16);
    const escaped = this.take(/\\/y) !== null;
    const char = this.text[this.at++] ?? this.fail('ends in the middle of an escape or a class');
    if (!escaped) return char.charCodeAt(0);
    if (/[1-9]/.test(char))
      this.fail('uses a backreference, which Tokenscope cannot run: no engine does so in bounded time');
    if ('cux'.includes(char)) this.unsupported(`this form of \\${char}`);
    const ranges = SHORTHANDS[char.toLowerCase()];
    if (!ranges) return CONTROLS[char] ?? char.charCodeAt(0);
    if (char === char.toLowerCase()) return ranges;
    const everyByte = Array.from({ length: 256 }, (_, byte): CodeRange => [byte, byte]);
    return everyByte.filter(([byte]) => matchesChar({ ranges, negated: true }, byte));
  }
}
