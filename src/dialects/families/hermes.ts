import { THINK, type Dialect } from '../dialect';
import { ENVELOPE_START, jsonEnvelope } from '../syntax/json-envelope';

/** What older servers also accept around a call. */
const OTHER_TAGS = ['tool', 'tools', 'response', 'json', 'xml', 'JSON'];

export const hermes: Dialect = {
  id: 'hermes',
  chatFormat: /^(?:Hermes 2 Pro|Xiaomi MiMo)/,
  template: /<tool_call>[^<]{0,200}?\{\s*['"]|<tool_call>\s*\{/,
  signature: /<tool_call>\s*\{|<(?:function_call|tools?)>\s*\{\s*"name"\s*:\s*"[\w.:-]+"\s*,\s*"arguments"/,
  bareCall: new RegExp(ENVELOPE_START.source.replace('|parameters', '')),
  reasoning: { ...THINK, endsAtCall: true },
  endOfTurn: ['<|im_end|>', '<|end_of_text|>'],
  calls: jsonEnvelope({
    open: ['<tool_call>', '<function_call>'],
    close: ['</tool_call>', '</function_call>'],
    unmarked: {
      ...Object.fromEntries(OTHER_TAGS.map((tag) => [`<${tag}>`, `</${tag}>`])),
      '```json': '```',
      '```': '```',
      '{': '',
    },
    nameKey: 'name',
    argumentsKey: 'arguments',
    padding: '\n',
    between: '\n',
  }),
};
