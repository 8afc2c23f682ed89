import { THINK, type Dialect } from '../dialect';
import { headedJson } from '../syntax/headed-json';
import { DEEPSEEK_MARKERS } from './deepseek-r1';

export const deepseekV31: Dialect = {
  id: 'deepseek-v3.1',
  chatFormat: /^DeepSeek V3\.1/,
  template: /<｜tool▁sep｜>/,
  signature: /｜>\s*[\w.:-]+\s*<｜tool▁sep｜>\s*\{/,
  hint: /<｜tool▁calls?▁begin｜>/,
  reasoning: { ...THINK, endsAtCall: true },
  endOfTurn: ['<｜end▁of▁sentence｜>'],
  calls: headedJson({
    ...DEEPSEEK_MARKERS,
    header: /^\s*(?<name>[\w.:-]+)\s*/d,
    writeHeader: () => ({ before: '', after: '' }),
    argumentsOpen: '<｜tool▁sep｜>',
    callClose: ['<｜tool▁call▁end｜>'],
  }),
};
