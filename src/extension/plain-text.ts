/** Makes outside text safe for the editor's labels, tooltips and notifications. */

const ZERO_WIDTH_SPACE = '\u200b';
const INVISIBLE = /[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}\u200b\u2060\ufeff]/gu;
const DRAWN: Record<string, string> = { '\n': '↵', '\t': '⇥', '\r': '␍' };

function draw(character: string): string {
  return DRAWN[character] ?? `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
}

/**
 * One line in which nothing is a link or an icon. Notifications run `[text](command:…)` and have no
 * escape for it, so the syntax is broken with a character that has no width.
 */
export function plainText(text: string, limit = 1000): string {
  const short = text.length > limit ? `${text.slice(0, limit).replace(/\p{Surrogate}$/u, '')}…` : text;
  return short.replace(INVISIBLE, draw).replace(/([\]$])\(/g, `$1${ZERO_WIDTH_SPACE}(`);
}

/** For Markdown. The editor's `appendText` lets an address become a link, which then runs to the line's end. */
export function markdownText(text: string): string {
  return plainText(text).replace(/[!-/:-@[-`{-~]/g, '\\$&');
}

/** Our sentences put outside text between backticks, which a label would show as they are. */
export function withQuotationMarks(sentence: string): string {
  return sentence.replace(/`([^`]+)`/g, '“$1”');
}
