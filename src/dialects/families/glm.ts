import { THINK, type Dialect } from '../dialect';
import { tagged } from '../syntax/tagged';
import type { TaggedForm } from '../syntax/tagged-value';

const FORM: TaggedForm = {
  call: { open: '<tool_call>', nameEnd: '', close: '</tool_call>' },
  key: { open: '<arg_key>', end: '</arg_key>' },
  value: { open: '<arg_value>', close: '</arg_value>' },
  layout: '\n',
};

export const glm: Dialect = {
  id: 'glm',
  chatFormat: /^GLM/,
  template: /<arg_key>/,
  signature: /<tool_call>\s*[\w.:-]+\s*(?:<arg_key>|<\/tool_call>)/,
  hint: /<\/arg_key>\s*<arg_value>|(?:^|\n)<tool_call>\n?[\w.:-]+\s*$/,
  reasoning: { ...THINK, endsAtCall: true },
  endOfTurn: ['<|observation|>', '<|user|>', '<|endoftext|>'],
  calls: tagged(FORM),
  // 4.7 and later.
  variant: { when: /<\/arg_key><arg_value>/, calls: tagged({ ...FORM, layout: '' }) },
};
