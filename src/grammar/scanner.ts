/** The lexical half of GBNF: spaces, names, numbers, characters and terminals. */
import { GrammarProblem } from './budget';
import type { CharTerminal, CodeRange, TokenTerminal } from './rules';

const ESCAPES: Record<string, string> = {
  t: '\t',
  r: '\r',
  n: '\n',
  '\\': '\\',
  '"': '"',
  '[': '[',
  ']': ']',
  '-': '-',
};
const HEX_DIGITS: Record<string, number> = { x: 2, u: 4, U: 8 };

export class Scanner {
  at = 0;

  constructor(readonly text: string) {}

  /** Empty at the end of the text. */
  peek(ahead = 0): string {
    return this.text.charAt(this.at + ahead);
  }

  take(expected: string): boolean {
    const found = this.text.startsWith(expected, this.at);
    if (found) this.at += expected.length;
    return found;
  }

  expect(expected: string): void {
    if (!this.take(expected)) this.fail(`expected ${expected}`);
  }

  fail(fault: string): never {
    const lines = this.text.slice(0, this.at).split('\n');
    const column = (lines.at(-1)?.length ?? 0) + 1;
    throw new GrammarProblem(`The grammar is invalid at line ${lines.length}, column ${column}: ${fault}.`);
  }

  skipSpace(newlines: boolean): void {
    do this.read(newlines ? /[ \t\r\n]*/y : /[ \t]*/y);
    while (this.read(/#[^\r\n]*/y));
  }

  /** Empty if no name stands here. */
  name(): string {
    return this.read(/[a-zA-Z0-9-]*/y);
  }

  number(): number | undefined {
    const digits = this.read(/[0-9]*/y);
    return digits ? Number(digits) : undefined;
  }

  /** After the opening quote. */
  literal(): CharTerminal[] {
    const chars: CharTerminal[] = [];
    while (!this.take('"')) {
      const code = this.char('"');
      chars.push({ kind: 'char', ranges: [[code, code]], negated: false });
    }
    return chars;
  }

  /** After the opening bracket. To llama.cpp, `[]` and `[^]` are both the empty string. */
  charClass(): CharTerminal[] {
    const negated = this.take('^');
    const ranges: CodeRange[] = [];
    while (!this.take(']')) {
      const low = this.char(']');
      ranges.push([low, this.peek(1) !== ']' && this.take('-') ? this.char(']') : low]);
    }
    return ranges.length > 0 ? [{ kind: 'char', ranges, negated }] : [];
  }

  token(): TokenTerminal {
    const negated = this.take('!');
    this.expect('<');
    const token = this.take('[')
      ? (this.number() ?? this.fail('expected a token ID'))
      : `<${this.read(/[^>]*/y)}>`;
    this.expect(typeof token === 'number' ? ']>' : '>');
    return { kind: 'token', token, negated };
  }

  private read(sticky: RegExp): string {
    sticky.lastIndex = this.at;
    const found = sticky.exec(this.text)?.[0] ?? '';
    this.at += found.length;
    return found;
  }

  private char(closer: string): number {
    const code = this.text.codePointAt(this.at) ?? this.fail(`the text ends before the closing ${closer}`);
    if (this.peek() !== '\\') {
      this.at += code > 0xffff ? 2 : 1;
      return code;
    }
    const letter = this.peek(1);
    const length = HEX_DIGITS[letter];
    if (length === undefined) {
      const escaped = ESCAPES[letter] ?? this.fail(`unknown escape \\${letter.trim()}`);
      this.at += 2;
      return escaped.charCodeAt(0);
    }
    const digits = this.text.slice(this.at + 2, this.at + 2 + length);
    if (digits.length < length || /[^0-9a-f]/i.test(digits)) this.fail(`expected ${length} hex digits`);
    this.at += 2 + length;
    return parseInt(digits, 16);
  }
}
