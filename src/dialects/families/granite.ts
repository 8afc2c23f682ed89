import { THINK, type Dialect } from '../dialect';
import { jsonEnvelope } from '../syntax/json-envelope';

export const granite: Dialect = {
  id: 'granite',
  chatFormat: /^Granite/,
  template: /<\|tool_call\|>/,
  signature: /<\|tool_call\|>\s*[[{]/,
  reasoning: THINK,
  endOfTurn: ['<|end_of_text|>'],
  calls: jsonEnvelope({
    open: ['<|tool_call|>'],
    close: [],
    markers: ['<response>', '</response>'],
    list: { open: '[', close: ']' },
    nameKey: 'name',
    argumentsKey: 'arguments',
    between: ', ',
  }),
};
