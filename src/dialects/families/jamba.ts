import { THINK, type Dialect } from '../dialect';
import { jsonEnvelope } from '../syntax/json-envelope';

export const jamba: Dialect = {
  id: 'jamba',
  // Apriel has the same calls, and frames its reasoning and answer otherwise.
  template: /^(?![^]*BEGIN FINAL RESPONSE)[^]*<tool_calls>\s*\[/,
  signature: /<tool_calls>\s*\[\s*\{/,
  reasoning: THINK,
  endOfTurn: ['<|eom|>', '<|eos|>'],
  calls: jsonEnvelope({
    open: ['<tool_calls>'],
    close: ['</tool_calls>'],
    list: { open: '[', close: ']' },
    nameKey: 'name',
    argumentsKey: 'arguments',
    between: ', ',
  }),
};
