import type { Dialect } from '../dialect';
import { jsonEnvelope } from '../syntax/json-envelope';
import { tagged } from '../syntax/tagged';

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

export const longcatTags: Dialect = {
  ...longcat,
  id: 'longcat-tags',
  template: /<longcat_arg_key>/,
  signature: /<longcat_tool_call>\s*[\w.:-]+\s*<(?:longcat_arg_key|\/longcat_tool_call)>/,
  calls: tagged({
    call: { open: '<longcat_tool_call>', nameEnd: '', close: '</longcat_tool_call>' },
    key: { open: '<longcat_arg_key>', end: '</longcat_arg_key>' },
    value: { open: '<longcat_arg_value>', close: '</longcat_arg_value>' },
    layout: '\n',
  }),
};
