/** Colour, and sentences in which outside text cannot steer the terminal. */
import { styleText } from 'node:util';
import { visible } from '../base/quote';

export const COLOURS = { error: 'red', warning: 'yellow', note: 'blue' } as const;

export function paint(style: Parameters<typeof styleText>[0], text: string): string {
  return process.stdout.isTTY && !process.env.NO_COLOR ? styleText(style, text) : text;
}

/** Keeps the backticks that mark outside text. */
export function sentence(text: string): string {
  return text
    .split('`')
    .map((part) => visible(`.${part}.`, 2000).slice(1, -1))
    .join('`');
}
