import { THINK, type Dialect } from '../dialect';
import { tagged } from '../syntax/tagged';

/** `prefix` starts the name of every tag. */
export function dsmlCalls(wrappers: string[], prefix = '｜DSML｜'): Dialect['calls'] {
  return tagged({
    wrapper: {
      open: wrappers.map((name) => `<${prefix}${name}>`),
      close: wrappers.map((name) => `</${prefix}${name}>`),
      shared: true,
    },
    call: { open: `<${prefix}invoke name="`, nameEnd: '">', close: `</${prefix}invoke>` },
    key: {
      open: `<${prefix}parameter name="`,
      end: '">',
      typedEnd: (type) => `" string="${String(type === 'string')}">`,
    },
    value: { close: `</${prefix}parameter>` },
    layout: '\n',
  });
}

export const deepseekDsml: Dialect = {
  id: 'deepseek-dsml',
  template: /｜DSML｜/,
  signature: /<｜DSML｜invoke name="/,
  hint: /<｜DSML｜\S/,
  reasoning: { ...THINK, endsAtCall: true },
  endOfTurn: ['<｜end▁of▁sentence｜>'],
  calls: dsmlCalls(['tool_calls', 'function_calls']),
  // V3.2.
  variant: { when: /function_calls/, calls: dsmlCalls(['function_calls', 'tool_calls']) },
};
