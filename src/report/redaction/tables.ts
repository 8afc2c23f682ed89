/** A column whose heading says that it is secret: in CSV, Markdown or a database client's output. */
import { mayHoldName, meaningOf, type NameMeaning } from './names';
import type { Value } from './values';

export interface HeadedValue extends Value {
  heading: string;
  meaning: NameMeaning;
  lineStart: number;
}

const SEPARATORS = ['|', '\t', ',', ';'];
const HEADING = /^\s*(?:\d+[\t→])?"?[\w -]{0,30}"?\s*$/;

interface TextTable {
  separator: string;
  columns: { heading: string; meaning: NameMeaning | null }[];
}

function tableUnder(line: string): TextTable | null {
  if (line.length > 500 || !mayHoldName(line)) return null;
  for (const separator of SEPARATORS) {
    const headings = line.split(separator);
    // Code has a space after each comma, and a file view a tab after each number.
    const isCode = /[,;](?: |\r?$)/.test(line) || (separator === '\t' && /^\s*\d*\t/.test(line));
    if (headings.length < 2 || isCode || !headings.every((heading) => HEADING.test(heading))) continue;
    return { separator, columns: headings.map((heading) => ({ heading, meaning: meaningOf(heading) })) };
  }
  return null;
}

export function* secretCells(text: string): Generator<HeadedValue> {
  let table: TextTable | null = null;
  for (const { 0: line, index: lineStart } of text.matchAll(/^.*$/gm)) {
    if (/^[\s|:+-]*$/.test(line)) continue;
    const cells: string[] = table ? line.split(table.separator) : [];
    if (table === null || cells.length !== table.columns.length) {
      table = tableUnder(line);
      continue;
    }
    let start = lineStart;
    for (const [at, { heading, meaning }] of table.columns.entries()) {
      const cell = cells[at] ?? '';
      const value = cell.trim().replace(/^(["`])(.*)\1$/, '$2');
      if (meaning)
        yield {
          heading,
          meaning,
          lineStart,
          start: start + cell.indexOf(value),
          text: value,
          setting: 'data',
        };
      start += cell.length + 1;
    }
  }
}
