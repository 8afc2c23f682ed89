/** Markdown in which outside text stays text, on GitHub too: no markup, link, mention or change of direction. */
import { visible } from '../base/quote';

/** A code span. `visible` leaves no backtick or line break that could end it. */
export function code(text: string, limit = 200): string {
  return text === '' ? '(empty)' : `\`${visible(text, limit)}\``;
}

/** In a table, parsers disagree on a bar after a backslash, so such text is spelled in character references. */
export function cell(text: string, limit = 40): string {
  if (!text.includes('|')) return code(text, limit);
  if (!text.includes('\\')) return code(text, limit).replaceAll('|', '\\|');
  return `<code>${visible(text, limit).replace(/[!-/:-@[-`{-~]/g, (mark) => `&#${mark.charCodeAt(0)};`)}</code>`;
}

function plain(text: string): string {
  return visible(`.${text}.`, 2000)
    .slice(1, -1)
    .replace(/\S*(?:@|#\d|:\/\/|www\.)\S*|[\\*_[\]<>|&~$!#]/g, (found) =>
      found.length > 1 ? ` \`${found}\` ` : `\\${found}`,
    );
}

/** One of our sentences, whose outside text stands between backticks. */
export function sentence(text: string): string {
  const parts = text.split('`');
  return parts
    .map((part, at) => (at % 2 === 1 && at < parts.length - 1 ? code(part, 400) : plain(part)))
    .join('');
}

export function block(text: string, limit: number, language = 'text'): string {
  const cut = text.length > limit ? `${text.slice(0, limit).toWellFormed()}…` : text;
  const shown = cut.split('\n').map((line) =>
    line
      .split('`')
      .map((part) => visible(`.${part}.`, Infinity).slice(1, -1))
      .join('`'),
  );
  const longest = (cut.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = '`'.repeat(longest + 1);
  return `${fence}${language}\n${shown.join('\n')}\n${fence}`;
}

export function table(head: string[], rows: string[][]): string {
  return [head, head.map(() => '---'), ...rows].map((row) => `| ${row.join(' | ')} |`).join('\n');
}
