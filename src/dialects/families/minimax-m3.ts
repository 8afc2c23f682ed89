import type { Dialect } from '../dialect';
import { nestedTags } from '../syntax/nested-tags';

export const minimaxM3: Dialect = {
  id: 'minimax-m3',
  template: /\]<\]minimax\[>\[/,
  signature: /\]<\]minimax\[>\[<invoke name=/,
  hint: /\]<\]minimax\[>\[|<\/?mm:think>/,
  reasoning: { open: '<mm:think>', close: '</mm:think>' },
  endOfTurn: ['[e~['],
  calls: nestedTags(']<]minimax[>['),
};
