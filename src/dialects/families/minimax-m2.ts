import { THINK, type Dialect } from '../dialect';
import { tagged } from '../syntax/tagged';

export const minimaxM2: Dialect = {
  id: 'minimax-m2',
  chatFormat: /^MiniMax-M2/,
  template: /<minimax:tool_call>/,
  signature: /<minimax:tool_call>\s*<invoke/,
  hint: /<\/?minimax:tool_call>/,
  reasoning: THINK,
  endOfTurn: ['[e~['],
  calls: tagged({
    wrapper: { open: ['<minimax:tool_call>'], close: ['</minimax:tool_call>'], shared: true },
    call: { open: '<invoke name="', nameEnd: '">', close: '</invoke>' },
    key: { open: '<parameter name="', end: '">' },
    value: { close: '</parameter>' },
    layout: '\n',
  }),
};
