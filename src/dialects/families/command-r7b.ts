import type { Dialect } from '../dialect';
import { jsonEnvelope } from '../syntax/json-envelope';

const RESPONSE = { open: '<|START_RESPONSE|>', close: '<|END_RESPONSE|>' };

export const commandR7b: Dialect = {
  id: 'command-r7b',
  chatFormat: /^Command R7B/,
  template: /<\|START_ACTION\|>/,
  signature: /<\|START_ACTION\|>\s*\[/,
  hint: /<\|(?:START_(?:ACTION|THINKING|RESPONSE|TEXT)|END_THINKING)\|>/,
  reasoning: { open: '<|START_THINKING|>', close: '<|END_THINKING|>' },
  content: RESPONSE,
  endOfTurn: ['<|END_OF_TURN_TOKEN|>'],
  calls: jsonEnvelope({
    open: ['<|START_ACTION|>'],
    close: ['<|END_ACTION|>'],
    // Later models frame the answer as text.
    markers: [RESPONSE.open, RESPONSE.close, '<|START_TEXT|>', '<|END_TEXT|>'],
    list: { open: '[\n    ', close: '\n]' },
    id: { key: 'tool_call_id', first: true, of: ({ id, index }) => (/^\d+$/.test(id) ? id : String(index)) },
    nameKey: 'tool_name',
    argumentsKey: 'parameters',
    between: ',\n    ',
  }),
};
