import type { Dialect } from '../dialect';
import { tagged } from '../syntax/tagged';

/** `suffix` ends the name of every tag. */
function hunyuanWith(id: string, suffix: string, template: RegExp): Dialect {
  const open = (name: string): string => `<${name}${suffix}>`;
  const close = (name: string): string => `</${name}${suffix}>`;
  return {
    id,
    template,
    signature: new RegExp(String.raw`${open('tool_call')}\s*[\w.:-]+\s*${open('tool_sep')}`),
    reasoning: { open: open('think'), close: close('think') },
    endOfTurn: [`<｜hy_eos${suffix}｜>`],
    calls: tagged({
      wrapper: { open: [open('tool_calls')], close: [close('tool_calls')], shared: true },
      call: { open: open('tool_call'), nameEnd: open('tool_sep'), close: close('tool_call') },
      key: { open: open('arg_key'), end: close('arg_key') },
      value: { open: open('arg_value'), close: close('arg_value') },
      layout: '\n',
    }),
  };
}

export const hunyuan = hunyuanWith(
  'hunyuan',
  ':opensource',
  /:opensource[^]*<tool_sep|<tool_sep:opensource>/,
);
export const hunyuanPreview = hunyuanWith('hunyuan-preview', '', /^(?=[^]*<tool_sep>)[^]*<arg_key>/);
