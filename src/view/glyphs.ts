/** How characters are drawn. The row layout and the view must agree on it. */

export interface Glyphs {
  text: string;
  /** `blank` stands for common whitespace, and `code` names a character that would not be seen. */
  kind: 'plain' | 'blank' | 'code';
}

/** For a token whose whole text went into an earlier token's placeholder. */
export const REDACTED_STAND_IN = '░';

const BLANKS: Record<string, string> = { ' ': '␣', '\n': '↵', '\t': '→' };
const UNSEEN = /[\p{Cc}\p{Cf}\p{Cs}\p{Z}\p{Default_Ignorable_Code_Point}\u2800]/u;
const EACH_UNSEEN = new RegExp(UNSEEN, 'gu');
const FIRST_WIDE_CHARACTER = 0x1100;
const FIRST_EMOJI = 0x1f000;

function codeName(code: number): string {
  return code === 13 ? 'CR' : `U+${code.toString(16).toUpperCase().padStart(4, '0')}`;
}

/** Whether a band or a span of this kind reads as running text, with its spaces as they are. */
export function isProse(kind: string): boolean {
  return kind === 'reasoning' || kind === 'answer' || kind === 'content';
}

/** With `keepSpaces`, for sentences, only what would deceive the eye is drawn. */
export function toGlyphs(text: string, keepSpaces = false): Glyphs[] {
  const glyphs: Glyphs[] = [];
  let done = 0;
  for (const { 0: character, index } of text.matchAll(EACH_UNSEEN)) {
    if (keepSpaces && character === ' ') continue;
    if (index > done) glyphs.push({ text: text.slice(done, index), kind: 'plain' });
    const blank = BLANKS[character];
    const code = character.codePointAt(0) ?? 0;
    glyphs.push(blank ? { text: blank, kind: 'blank' } : { text: codeName(code), kind: 'code' });
    done = index + character.length;
  }
  if (done < text.length) glyphs.push({ text: text.slice(done), kind: 'plain' });
  return glyphs;
}

/** For places that take no markup, such as a label or a tooltip. */
export function drawnText(text: string, keepSpaces = false): string {
  return toGlyphs(text, keepSpaces)
    .map((glyphs) => (glyphs.kind === 'code' ? `‹${glyphs.text}›` : glyphs.text))
    .join('');
}

/** Errs on the wide side, since a row that is too long would be clipped. */
export function columnsOf(code: number): number {
  if ((code >= 32 && code < 127) || code === 10 || code === 9) return 1;
  if (UNSEEN.test(String.fromCodePoint(code))) return codeName(code).length + 1;
  if (code >= FIRST_EMOJI) return 2.5;
  return code >= FIRST_WIDE_CHARACTER ? 2 : 1.2;
}
