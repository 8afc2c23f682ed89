/** The fewest tokens that any tokenizer and any template could make of a request. */
import type { Message, Tool } from '../../apis/api';
import { asObject } from '../../base/json';

/** What frames a message, a tool and a parameter under the tersest templates. */
const AROUND = { message: 2, tool: 6, parameter: 2 };

/** No token holds parts of two words. */
export function wordCount(text: string): number {
  const word = /[\w'\u0080-\uffff]+/g;
  let count = 0;
  while (word.test(text)) count++;
  return count;
}

const sum = (counts: number[]): number => counts.reduce((total, count) => total + count, 0);

/** A template may rightly drop parts of what the model said before, so that does not count. */
export function fewestForMessages(messages: readonly Message[]): number {
  return sum(messages.map(({ role, text }) => (role === 'assistant' ? 0 : AROUND.message + wordCount(text))));
}

export function fewestForTools(tools: readonly Tool[]): number {
  return sum(
    tools.map(({ name, description, schema }) => {
      const parameters = Object.keys(asObject(schema?.properties) ?? {});
      const words = wordCount([name, description, ...parameters].join(' '));
      return AROUND.tool + AROUND.parameter * parameters.length + words;
    }),
  );
}
