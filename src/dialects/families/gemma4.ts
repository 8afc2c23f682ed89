import type { Dialect } from '../dialect';
import { gemmaCalls } from '../syntax/gemma';

const END_OF_TURN = ['<|tool_response>', '<turn|>'];

export const gemma4: Dialect = {
  id: 'gemma4',
  chatFormat: /^peg-gemma4/,
  template: /<\|tool_call>/,
  signature: /<\|tool_call>\s*call:/,
  hint: /<\|tool_call>|<\|channel>thought/,
  reasoning: { open: '<|channel>thought', close: '<channel|>' },
  endOfTurn: END_OF_TURN,
  calls: gemmaCalls({ open: '<|tool_call>', close: '<tool_call|>', quote: '<|"|>', endOfTurn: END_OF_TURN }),
};
