/** Tells the text in a request from its structure: keys, roles, types, tool names and the keywords of schemas. */
import { visit } from 'jsonc-parser';
import { parseJson } from '../../base/json';
import type { TextRange } from '../../dialects/types';
import { withoutBackslashes, type Layer } from './escapes';
import { meaningOf, wordSet } from './names';

export interface TextPlace extends TextRange {
  isStructure: boolean;
  /** For a number, which must become a string to hold a placeholder: the quote to put around it. */
  quote?: string;
}

const STRUCTURAL =
  wordSet(`role type name id tool_call_id tool_use_id call_id tool_choice required format $ref
  $schema status object detail media_type reasoning_effort reasoning_format effort samplers include`);
/** Below these, `name` or `id` is the model's data. */
const ARGUMENTS = wordSet('arguments input');
const IDENTIFIER = /^[\w$#][\w$./:-]*$/;
const MAX_DEPTH = 3;

function holdsJson(value: string): boolean {
  return /^\s*[[{]/.test(value) && parseJson(value) !== undefined;
}

function collect({ text, origin }: Layer, depth: number, slots: TextPlace[]): void {
  const add = (start: number, end: number, more: Omit<TextPlace, 'start' | 'end'>): void => {
    slots.push({ start: origin(start), end: origin(end), ...more });
  };
  visit(text, {
    // A key such as a path or an address is data.
    onObjectProperty: (key, offset, length) =>
      add(offset + 1, offset + length - 1, { isStructure: IDENTIFIER.test(key) }),
    onLiteralValue: (value: unknown, offset, length, _line, _column, pathOf) => {
      const keys = pathOf().filter((part) => typeof part === 'string');
      const key = keys.at(-1) ?? '';
      if (typeof value === 'number' && meaningOf(key) !== null)
        add(offset, offset + length, { isStructure: false, quote: `${'\\'.repeat(2 ** depth - 1)}"` });
      if (typeof value !== 'string') return;
      const [start, end] = [offset + 1, offset + length - 1];
      if (depth < MAX_DEPTH && holdsJson(value)) {
        const inner = { text: text.slice(start, end), origin: (at: number) => origin(start + at) };
        return collect(withoutBackslashes(inner) ?? inner, depth + 1, slots);
      }
      const isData = depth > 0 || keys.slice(1, -1).some((part) => ARGUMENTS.has(part));
      add(start, end, { isStructure: !isData && STRUCTURAL.has(key) && IDENTIFIER.test(value) });
    },
  });
}

/** The insides of all strings in order, those of JSON inside a string included. What lies between them must stay. */
export function slotsOf(json: string): TextPlace[] {
  const slots: TextPlace[] = [];
  collect({ text: json, origin: (offset) => offset }, 0, slots);
  return slots;
}
