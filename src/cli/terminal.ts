/** Lays words out for a terminal, which outside text cannot steer. */
import { stripVTControlCharacters, styleText } from 'node:util';
import { shorten, visible, visibleWithin } from '../base/quote';
import type { Blocks, CodePart, Table, Words } from '../view/document';

const STYLES = {
  strong: 'bold',
  quiet: 'dim',
  good: 'green',
  error: 'red',
  warning: 'yellow',
  note: 'blue',
} as const;
const LONGEST_CODE = 400;
/** A row with a wider cell gets a line for each. */
const WIDEST_CELL = 48;
const FIGURE = /^[<>\d?][\d,.%]*$/;

export function paint(style: Parameters<typeof styleText>[0], text: string): string {
  return process.stdout.isTTY && !process.env.NO_COLOR ? styleText(style, text) : text;
}

/** Keeps the backticks that mark outside text. */
export function sentence(text: string): string {
  return text
    .split('`')
    .map((part) => visibleWithin(shorten(part, 2000)))
    .join('`');
}

function codeText({ text, look }: CodePart): string {
  const shown = look === 'token' ? visible(text) : visibleWithin(shorten(text, LONGEST_CODE));
  return look === 'context' ? paint('dim', shown) : look === 'mark' ? paint('underline', shown) : shown;
}

/** In a sentence, code needs backticks to show where it ends. */
function wordsText(words: Words, inSentence = false): string {
  if (!words) return '';
  if (typeof words === 'string') return sentence(words);
  if (Array.isArray(words)) return words.map((part) => wordsText(part, inSentence)).join('');
  if (words.kind === 'toned') return paint(STYLES[words.tone], wordsText(words.words, inSentence));
  if (words.kind !== 'code') return '';
  const text = words.parts.map(codeText).join('');
  return inSentence ? `\`${text}\`` : text;
}

const bare = (words: Words): string => wordsText(words);
const indented = (lines: string[]): string[] => lines.map((line) => `  ${line}`);
const widthOf = (text = ''): number => stripVTControlCharacters(text).length;

function tableLines({ head, rows }: Table): string[] {
  const texts = rows.map((row) => row.map(bare));
  const isNarrow = (row: string[]): boolean =>
    row.length <= 2 || row.every((cell) => widthOf(cell) <= WIDEST_CELL);
  const narrow = texts.filter(isNarrow);
  const titles = head ? [head.map((text) => paint('dim', sentence(text)))] : [];
  const columns = (narrow[0] ?? []).map((_, at) => ({
    width: Math.max(...[...titles, ...narrow].map((row) => widthOf(row[at]))),
    isFigure:
      head === undefined &&
      at > 0 &&
      narrow.every((row) => FIGURE.test(stripVTControlCharacters(row[at] ?? ''))),
  }));
  const aligned = (row: string[]): string =>
    columns
      .flatMap(({ width, isFigure }, at) => {
        const [cell = '', room] = [row[at], ' '.repeat(width - widthOf(row[at]))];
        return width === 0 ? [] : isFigure ? room + cell : cell + room;
      })
      .join('  ')
      .trimEnd();
  const stacked = ([name = '', ...cells]: string[]): string[] => [
    name,
    ...indented(cells.flatMap((cell, at) => (cell ? `${head?.[at + 1] ?? ''}  ${cell}` : []))),
  ];
  return texts.flatMap((row) => {
    if (!isNarrow(row)) return stacked(row);
    return [...(row === narrow[0] ? titles : []), row].map(aligned);
  });
}

function linesOf(blocks: Blocks): string[] {
  if (!blocks) return [];
  if (Array.isArray(blocks)) return blocks.flatMap(linesOf);
  switch (blocks.kind) {
    case 'line':
    case 'alert':
      return [wordsText(blocks.words, true)];
    case 'title':
      return [paint('bold', wordsText(blocks.words))];
    case 'listing':
      return [wordsText(blocks.code)];
    case 'list':
      return linesOf(blocks.items).map((line) => `- ${line}`);
    case 'section':
      return [
        ...(blocks.fold ? [''] : []),
        paint('bold', wordsText(blocks.title)),
        ...indented(linesOf(blocks.body)),
      ];
    case 'box': {
      const [first = '', ...rest] = blocks.lines.filter(Boolean).map(bare);
      return [`${paint('bold', `${blocks.label}:`)} ${first}`, ...indented(rest)];
    }
    case 'columns':
      return linesOf(blocks.columns);
    case 'cards':
      return indented(
        blocks.cards.flatMap(({ title, result, text }) => [
          [title, result].map(bare).filter(Boolean).join(': '),
          `  ${wordsText(text)}`,
        ]),
      );
    case 'table':
      return tableLines(blocks);
    case 'either':
      return linesOf(blocks.asText);
  }
}

/** It ends with no line break. */
export function terminalText(...blocks: Blocks[]): string {
  return linesOf(blocks).join('\n');
}

/** For what stands under a heading. It ends with a line break. */
export function indentedText(...blocks: Blocks[]): string {
  return `${indented(linesOf(blocks)).join('\n')}\n`;
}
