import { THINK, type Dialect } from '../dialect';
import { tagged } from '../syntax/tagged';
import type { TaggedForm } from '../syntax/tagged-value';

const FORM: TaggedForm = {
  wrapper: { open: ['<tool_call>'], close: ['</tool_call>'] },
  call: { open: '<function=', nameEnd: '>', close: '</function>' },
  key: { open: '<parameter=', end: '>' },
  value: { close: '</parameter>', padded: 'always' },
  layout: '\n',
};

export const qwen3Xml: Dialect = {
  id: 'qwen3-xml',
  chatFormat: /^Qwen3 Coder/,
  template: /<tool_call>\s*<function=/,
  signature: /<tool_call>\s*<function=|(?<!<seed:tool_call>\s{0,9})<function=[\w.:-]+>\s*<parameter=/,
  reasoning: { ...THINK, endsAtCall: true },
  endOfTurn: ['<|im_end|>'],
  calls: tagged(FORM),
  // MiMo puts no newline around a value.
  variant: {
    when: /^(?![^]*\n<\/parameter>)[^]*<parameter=\w+>\w/,
    calls: tagged({ ...FORM, value: { close: '</parameter>' } }),
  },
};
