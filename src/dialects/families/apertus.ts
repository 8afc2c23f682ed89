import type { Dialect } from '../dialect';
import { jsonEnvelope } from '../syntax/json-envelope';

export const apertus: Dialect = {
  id: 'apertus',
  chatFormat: /^Apertus/,
  template: /<\|tools_prefix\|>/,
  signature: /<\|tools_prefix\|>\s*\[/,
  hint: /<\|inner_(?:prefix|suffix)\|>/,
  reasoning: { open: '<|inner_prefix|>', close: '<|inner_suffix|>' },
  endOfTurn: ['<|assistant_end|>'],
  calls: jsonEnvelope({
    open: ['<|tools_prefix|>'],
    close: ['<|tools_suffix|>'],
    list: { open: '[', close: ']' },
    between: ', ',
  }),
};
