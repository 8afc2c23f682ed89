/** String literals as JSON, logfmt, Python, JavaScript and Rust print them, which may be cut short. */

const ESCAPE = /\\(?:u([\da-f]{4})|x([\da-f]{2})|(["'\\/nrt]))/gi;
const CONTROLS: Readonly<Record<string, string>> = { n: '\n', r: '\r', t: '\t' };

/** An escape that it does not know stays as it is. */
export function unescape(text: string): string {
  return text.replace(ESCAPE, (_: string, wide?: string, narrow?: string, letter: string = '') => {
    const code = wide ?? narrow;
    return code === undefined ? (CONTROLS[letter] ?? letter) : String.fromCharCode(parseInt(code, 16));
  });
}

export interface QuotedString {
  text: string;
  /** The offset after its closing quote, or else the end of the source. */
  end: number;
  closed: boolean;
}

/** `open` is the offset of its opening quote. */
export function readString(source: string, open: number): QuotedString {
  let at = open + 1;
  while (at < source.length && source[at] !== source[open]) at += source[at] === '\\' ? 2 : 1;
  const closed = at < source.length;
  return { text: unescape(source.slice(open + 1, at)), end: closed ? at + 1 : source.length, closed };
}
