import type { Dialect } from '../dialect';
import { tagged } from '../syntax/tagged';

export const seedOss: Dialect = {
  id: 'seed-oss',
  chatFormat: /^Seed-OSS/,
  template: /<seed:tool_call>/,
  signature: /<seed:tool_call>\s*<function=/,
  hint: /<\/?seed:(?:think|tool_call)>/,
  reasoning: { open: '<seed:think>', close: '</seed:think>' },
  endOfTurn: ['<seed:eos>'],
  calls: tagged({
    wrapper: { open: ['<seed:tool_call>'], close: ['</seed:tool_call>'] },
    call: { open: '<function=', nameEnd: '>', close: '</function>' },
    key: { open: '<parameter=', end: '>' },
    value: { close: '</parameter>', padded: 'one-line' },
    layout: '\n',
  }),
};
