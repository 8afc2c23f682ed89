import { THINK, type Dialect } from '../dialect';
import { jsonEnvelope } from '../syntax/json-envelope';

export const hermes: Dialect = {
  id: 'hermes',
  chatFormat: /^Hermes 2 Pro/,
  // In a template the newline is often spelled `\n`.
  signature: /<tool_call>(?:\s|\\n){0,20}\{/,
  reasoning: THINK,
  endOfTurn: ['<|im_end|>', '<|end_of_text|>'],
  calls: jsonEnvelope({
    open: ['<tool_call>', '<function_call>'],
    close: ['</tool_call>', '</function_call>'],
    nameKey: 'name',
    argumentsKey: 'arguments',
    padding: '\n',
    between: '\n',
  }),
};
