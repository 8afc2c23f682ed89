/** Markdown in which outside text stays text, on GitHub too: no markup, link, mention or change of direction. */
import { shorten, visible, visibleWithin } from '../base/quote';
import type { Blocks, Code, Words } from '../view/document';

const LONGEST_CODE = 1000;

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

function plain(text: string, span: typeof code): string {
  return visibleWithin(shorten(text, 2000)).replace(
    /\S*(?:@|#\d|:\/\/|www\.)\S*|[\\*_[\]<>|&~$!#]/g,
    (found) => (found.length > 1 ? ` ${span(found, Infinity)} ` : `\\${found}`),
  );
}

/** One of our sentences, whose outside text stands between backticks. In a table, `span` is `cell`. */
export function sentence(text: string, span = code): string {
  const parts = text.split('`');
  return parts
    .map((part, at) => (at % 2 === 1 && at < parts.length - 1 ? span(part, 400) : plain(part, span)))
    .join('');
}

export function block(text: string, limit: number, language = 'text'): string {
  const cut = shorten(text, limit);
  const longest = (cut.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = '`'.repeat(longest + 1);
  return `${fence}${language}\n${cut.replace(/[^`\n]+/g, visibleWithin)}\n${fence}`;
}

export function table(head: string[], rows: string[][]): string {
  return [head, head.map(() => '---'), ...rows].map((row) => `| ${row.join(' | ')} |`).join('\n');
}

const textOf = ({ parts }: Code): string => parts.map(({ text }) => text).join('');

function wordsText(words: Words, span = code): string {
  if (!words) return '';
  if (typeof words === 'string') return sentence(words, span);
  if (Array.isArray(words)) return words.map((part) => wordsText(part, span)).join('');
  if (words.kind === 'code') return textOf(words) && span(textOf(words), LONGEST_CODE);
  if (words.kind !== 'toned') return '';
  const text = wordsText(words.words, span);
  return words.tone === 'strong' || words.tone === 'error' ? `**${text}**` : text;
}

/** A column with no text, such as one of bars, is left out. */
export function tableOf(head: string[], rows: Words[][]): string {
  const texts = [head, ...rows].map((row) => row.map((words) => wordsText(words, cell)));
  const [titles = [], ...cells] = texts.map((row) => row.filter((_, at) => texts.some((other) => other[at])));
  return table(titles, cells);
}

function bullets(items: string[]): string {
  return items.map((item) => `- ${item}`).join('\n');
}

function paragraphs(blocks: Blocks): string[] {
  if (!blocks) return [];
  if (Array.isArray(blocks)) return blocks.flatMap(paragraphs);
  switch (blocks.kind) {
    case 'line':
    case 'alert':
      return [wordsText(blocks.words)];
    case 'title':
      return [`### ${wordsText(blocks.words)}`];
    case 'listing':
      return [block(textOf(blocks.code), LONGEST_CODE)];
    case 'list':
      return [bullets(paragraphs(blocks.items))];
    case 'section':
      return [`#### ${wordsText(blocks.title)}`, ...paragraphs(blocks.body)];
    case 'box': {
      const [first = '', ...rest] = blocks.lines.filter(Boolean).map((words) => wordsText(words));
      return [`**${blocks.label}:** ${first}`, bullets(rest)];
    }
    case 'columns':
      return paragraphs(blocks.columns);
    case 'cards':
      return [
        tableOf(
          blocks.head,
          blocks.cards.map(({ title, text, result }) => [title, text, result]),
        ),
      ];
    case 'table':
      return [tableOf(blocks.head ?? blocks.rows[0]?.map(() => '') ?? [], blocks.rows)];
    case 'either':
      return paragraphs(blocks.asText);
  }
}

export function markdown(...blocks: Blocks[]): string {
  return paragraphs(blocks).filter(Boolean).join('\n\n');
}
