import { THINK, type Dialect } from '../dialect';
import { tagged } from '../syntax/tagged';

function wrappedIn(names: string[]): Dialect['calls'] {
  return tagged({
    wrapper: {
      open: names.map((name) => `<｜DSML｜${name}>`),
      close: names.map((name) => `</｜DSML｜${name}>`),
      shared: true,
    },
    call: { open: '<｜DSML｜invoke name="', nameEnd: '">', close: '</｜DSML｜invoke>' },
    key: {
      open: '<｜DSML｜parameter name="',
      end: '">',
      stringEnd: '" string="true">',
      jsonEnd: '" string="false">',
    },
    value: { close: '</｜DSML｜parameter>' },
    layout: '\n',
  });
}

export const deepseekDsml: Dialect = {
  id: 'deepseek-dsml',
  template: /｜DSML｜/,
  signature: /<｜DSML｜invoke name="/,
  hint: /<｜DSML｜/,
  reasoning: { ...THINK, endsAtCall: true },
  endOfTurn: ['<｜end▁of▁sentence｜>'],
  calls: wrappedIn(['tool_calls', 'function_calls']),
  // V3.2.
  variant: { when: /function_calls/, calls: wrappedIn(['function_calls', 'tool_calls']) },
};
