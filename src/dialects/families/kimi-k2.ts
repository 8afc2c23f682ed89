import { THINK, type Dialect } from '../dialect';
import { headedJson } from '../syntax/headed-json';

export const kimiK2: Dialect = {
  id: 'kimi-k2',
  chatFormat: /^Kimi K2/,
  template: /<\|tool_calls?_section_begin\|>/,
  signature: /<\|tool_call(?:s?_section)?_begin\|>\s*[\w.:-]+\s*<\|tool_call_argument_begin\|>/,
  hint: /<\|tool_calls?_section_(?:begin|end)\|>|<\|tool_call_(?:argument_)?begin\|>/,
  reasoning: THINK,
  endOfTurn: ['<|im_end|>'],
  callId: { pattern: /^functions\.[^\s:]+:\d+$/, example: 'functions.NAME:0', model: /kimi.?k2/i },
  calls: headedJson({
    sectionOpen: ['<|tool_calls_section_begin|>', '<|tool_call_section_begin|>'],
    sectionClose: ['<|tool_calls_section_end|>', '<|tool_call_section_end|>'],
    callOpen: '<|tool_call_begin|>',
    // `functions.NAME:N`, or `functions_NAME_N` after a client has rewritten the IDs in the history.
    header: /^\s*(?<id>(?:functions[._])?(?<name>[\w.-]+?)(?::\d+|_\d+(?![\w.:-])|(?![\w.-])))\s*/d,
    writeHeader: ({ id, index }) => ({ before: 'functions.', after: `:${/:(\d+)$/.exec(id)?.[1] ?? index}` }),
    argumentsOpen: '<|tool_call_argument_begin|>',
    callClose: ['<|tool_call_end|>'],
  }),
};
