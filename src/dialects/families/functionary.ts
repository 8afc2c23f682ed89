import { THINK, type Dialect } from '../dialect';
import { headedJson } from '../syntax/headed-json';

/** 3.1. Its opener is Qwen3 XML's, and JSON follows it. */
export const functionary: Dialect = {
  id: 'functionary',
  chatFormat: /^Functionary v3\.1/,
  template: /\{start_tag\}=\{function_name\}>/,
  signature: /(?<!tool_call>\s{0,9})<function=[\w.:-]+>\s*\{/,
  reasoning: THINK,
  endOfTurn: ['<|eom_id|>', '<|eot_id|>'],
  calls: headedJson({
    callOpen: '<function=',
    header: /^(?<name>[\w.:-]+)/d,
    writeHeader: () => ({ before: '', after: '' }),
    argumentsOpen: '>',
    callClose: ['</function>'],
  }),
};
