import type { Dialect } from '../dialect';
import { jsonEnvelope } from '../syntax/json-envelope';

export const longcat: Dialect = {
  id: 'longcat',
  template: /<longcat_tool_call>\s*\{/,
  signature: /<longcat_tool_call>\s*\{/,
  reasoning: { open: '<longcat_think>', close: '</longcat_think>' },
  endOfTurn: ['</longcat_s>'],
  calls: jsonEnvelope({
    open: ['<longcat_tool_call>'],
    close: ['</longcat_tool_call>'],
    nameKey: 'name',
    argumentsKey: 'arguments',
    padding: '\n',
    between: '\n',
  }),
};
