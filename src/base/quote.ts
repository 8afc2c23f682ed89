/** Outside text inside a sentence of ours. */

const NAMED: Readonly<Record<string, string>> = { '\n': '\\n', '\r': '\\r', '\t': '\\t', '`': 'ˋ' };
const HIDDEN = /[\p{Cc}\p{Cf}\p{Zl}\p{Zp}\p{Cs}`]|(?! )\p{Zs}/gu;

function codePointName(character: string): string {
  return `<U+${(character.codePointAt(0) ?? 0).toString(16).toUpperCase().padStart(4, '0')}>`;
}

/** One line in which nothing is invisible, and nothing can steer a terminal or end a code span. */
export function visible(text: string, limit?: number): string {
  return visibleWithin(shorten(text, limit)).replace(/^ +| +$/g, (spaces) => '␣'.repeat(spaces.length));
}

/** Like `visible`, for a part of a line, whose spaces stay spaces. */
export function visibleWithin(text: string): string {
  return text.replace(HIDDEN, (character) => NAMED[character] ?? codePointName(character));
}

export function quote(text: string, limit?: number): string {
  return text === '' ? 'nothing' : `\`${visible(text, limit)}\``;
}

export function shorten(text: string, limit = 60): string {
  return text.length > limit ? `${text.slice(0, limit).toWellFormed()}…` : text;
}

export function capitalised(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

export function percent(p: number): string {
  const share = p * 100;
  if (share > 0 && share < 0.1) return '<0.1%';
  if (share > 99.5 && share < 99.95) return `${share.toFixed(1)}%`;
  return `${share < 1 && share > 0 ? share.toFixed(1) : Math.round(share)}%`;
}

export function formatCount(count: number): string {
  return count.toLocaleString('en-US');
}

/** Made at its first use, and only once, since that is slow. */
let listFormat: Intl.ListFormat | undefined;

/** `a, b, and c`. */
export function formatList(items: readonly string[]): string {
  return (listFormat ??= new Intl.ListFormat('en')).format(items);
}

export function plural(count: number, noun: string): string {
  return `${formatCount(count)} ${noun}${count === 1 ? '' : 's'}`;
}

export function duration(seconds: number): string {
  if (seconds < 100) return plural(Math.ceil(seconds), 'second');
  return seconds < 6000
    ? plural(Math.round(seconds / 60), 'minute')
    : plural(Math.round(seconds / 3600), 'hour');
}
