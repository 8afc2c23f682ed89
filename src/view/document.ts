/**
 * A result in words, as plain data. `view/wording` makes it, once. The terminal (`cli/terminal.ts`), Markdown
 * (`report/markdown.ts`) and the webview (`webview/document.tsx`) lay it out, and keep all of its text from being markup.
 */
import type { Severity } from '../turn/types';
import type { Action } from './actions';

export type Tone = 'strong' | 'quiet' | 'good' | Severity;

export interface CodePart {
  text: string;
  /** `context` recedes, `mark` stands out, and `continuation` has its card's colour. A `token` shows the spaces at its ends. */
  look?: 'context' | 'mark' | 'continuation' | 'token';
}

/** Outside text, as it is. */
export interface Code {
  kind: 'code';
  parts: CodePart[];
}

/** Only a page draws it. An action goes to the timeline's host, and a string to the extension. */
export interface Button {
  kind: 'button';
  label: string;
  press: Action | string;
  hint?: string;
  appearance: 'primary' | 'secondary' | 'link';
}

type Nothing = false | null | undefined;

/** A string is ours, with outside text between backticks. */
export type Words =
  | string
  | Code
  | Button
  | { kind: 'toned'; tone: Tone; words: Words }
  /** Only a page draws these. A bar shows a share of 1, perhaps within an interval. */
  | { kind: 'icon'; name: 'pass' | Severity }
  | { kind: 'bar'; share: number; interval?: [number, number] }
  | Words[]
  | Nothing;

export interface Table {
  kind: 'table';
  /** Picks its style in a page. */
  look: 'sides' | 'candidates' | 'checks' | 'rates' | 'pair';
  label?: string;
  head?: string[];
  /** The first cell names its row. */
  rows: Words[][];
}

/** One of several ways in which a text went on. */
export interface Card {
  title: Words;
  text: Code;
  result: Words;
  tone?: Tone;
}

export type Blocks =
  | { kind: 'line' | 'title' | 'alert'; words: Words }
  | { kind: 'listing'; code: Code }
  | { kind: 'list'; items: Blocks[] }
  /** In a page, the reader can fold one that has `fold`, which says how it starts. */
  | { kind: 'section'; title: Words; body: Blocks; fold?: 'open' | 'closed' }
  | { kind: 'box'; label: string; lines: Words[]; button?: Button }
  | { kind: 'columns'; columns: Blocks[] }
  | { kind: 'cards'; head: [title: string, text: string, result: string]; cards: Card[] }
  | Table
  /** For what reads better in another shape where there is no colour, width or folding. */
  | { kind: 'either'; inPage: Blocks; asText: Blocks }
  | Blocks[]
  | Nothing;

export const line = (...words: Words[]): Blocks => ({ kind: 'line', words });
export const title = (...words: Words[]): Blocks => ({ kind: 'title', words });
export const list = (items: Blocks[]): Blocks => items.length > 0 && { kind: 'list', items };
export const listing = (code: Code): Blocks => ({ kind: 'listing', code });
export const section = (title: Words, ...body: Blocks[]): Blocks => ({ kind: 'section', title, body });
export const either = (inPage: Blocks, asText: Blocks): Blocks => ({ kind: 'either', inPage, asText });

export const toned = (tone: Tone, ...words: Words[]): Words => ({ kind: 'toned', tone, words });
export const quiet = (...words: Words[]): Words => toned('quiet', ...words);

export function code(...parts: (string | CodePart)[]): Code {
  return { kind: 'code', parts: parts.map((part) => (typeof part === 'string' ? { text: part } : part)) };
}

/** Leaves out what is nothing. */
export function joined(separator: string, parts: Words[]): Words {
  return parts.filter(Boolean).map((part, at) => [at > 0 && separator, part]);
}
