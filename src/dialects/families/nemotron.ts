import { THINK, type Dialect } from '../dialect';
import { jsonEnvelope } from '../syntax/json-envelope';

export const nemotron: Dialect = {
  id: 'nemotron',
  chatFormat: /^Nemotron V2/,
  template: /<TOOLCALL>/,
  signature: /<TOOLCALL>\s*[[{]/,
  reasoning: THINK,
  endOfTurn: ['<SPECIAL_12>', '<|eot_id|>'],
  calls: jsonEnvelope({
    open: ['<TOOLCALL>'],
    close: ['</TOOLCALL>'],
    list: { open: '[', close: ']' },
    nameKey: 'name',
    argumentsKey: 'arguments',
    between: ', ',
  }),
};
