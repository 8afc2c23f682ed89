import type { Dialect } from '../dialect';
import { gemmaCalls } from '../syntax/gemma';

export const gemma4: Dialect = {
  id: 'gemma4',
  chatFormat: /^peg-gemma4/,
  template: /<\|tool_call>/,
  signature: /<\|tool_call>\s*call:/,
  hint: /<\|tool_call>|<\|channel>thought/,
  reasoning: { open: '<|channel>thought', close: '<channel|>' },
  endOfTurn: ['<|tool_response>', '<turn|>'],
  calls: gemmaCalls,
};
