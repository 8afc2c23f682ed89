import { THINK, type Dialect } from '../dialect';
import { headedJson } from '../syntax/headed-json';

export const DEEPSEEK_MARKERS = {
  // Distilled models misspell the opener.
  sectionOpen: [
    '<｜tool▁calls▁begin｜>',
    '<｜tool_calls_begin｜>',
    '<｜tool calls begin｜>',
    '<｜tool\\_calls\\_begin｜>',
    '<｜tool▁calls｜>',
  ],
  sectionClose: ['<｜tool▁calls▁end｜>'],
  callOpen: '<｜tool▁call▁begin｜>',
};

export const deepseekR1: Dialect = {
  id: 'deepseek-r1',
  chatFormat: /^DeepSeek R1/,
  template: /<｜tool▁sep｜>[^]{0,100}?```json/,
  signature: /<｜tool▁call▁begin｜>\s*function\s*<｜tool▁sep｜>\s*\w|function<｜tool▁sep｜>[\w.:-]+\s*```/,
  reasoning: THINK,
  endOfTurn: ['<｜end▁of▁sentence｜>'],
  calls: headedJson({
    ...DEEPSEEK_MARKERS,
    header: /^\s*function\s*<｜tool▁sep｜>\s*(?<name>[\w.:-]*)\s*/d,
    headerParts: ['function<｜tool▁sep｜>', '<｜tool▁sep｜>'],
    writeHeader: () => ({ before: 'function<｜tool▁sep｜>', after: '\n' }),
    argumentsOpen: '```json',
    callClose: ['```<｜tool▁call▁end｜>', '```\n<｜tool▁call▁end｜>', '<｜tool▁call▁end｜>', '```'],
    padding: '\n',
    between: '\n',
  }),
};
