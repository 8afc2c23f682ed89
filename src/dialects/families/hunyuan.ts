import { THINK, type Dialect } from '../dialect';
import { tagged } from '../syntax/tagged';

export const hunyuan: Dialect = {
  id: 'hunyuan',
  template: /<tool_sep>/,
  signature: /<tool_call>\s*[\w.:-]+\s*<tool_sep>/,
  reasoning: THINK,
  endOfTurn: ['<｜hy_eos｜>'],
  calls: tagged({
    wrapper: { open: ['<tool_calls>'], close: ['</tool_calls>'], shared: true },
    call: { open: '<tool_call>', nameEnd: '<tool_sep>', close: '</tool_call>' },
    key: { open: '<arg_key>', end: '</arg_key>' },
    value: { open: '<arg_value>', close: '</arg_value>' },
    layout: '\n',
  }),
};
