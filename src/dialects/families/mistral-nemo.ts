import type { Dialect } from '../dialect';
import { jsonEnvelope } from '../syntax/json-envelope';

export const MISTRAL_REASONING = { open: '[THINK]', close: '[/THINK]' };
export const MISTRAL_CALL_ID = {
  pattern: /^[a-zA-Z\d]{9}$/,
  example: 'a1b2c3d4e',
  model: /mistral.?(?:nemo|small)/i,
};

export const mistralNemo: Dialect = {
  id: 'mistral-nemo',
  chatFormat: /^(?:Mistral Nemo|Magistral)/,
  template: /\[TOOL_CALLS\]/,
  signature: /\[TOOL_CALLS\]\s*\[\s*\{/,
  reasoning: MISTRAL_REASONING,
  endOfTurn: ['</s>'],
  callId: MISTRAL_CALL_ID,
  calls: jsonEnvelope({
    open: ['[TOOL_CALLS]'],
    close: [],
    list: { open: '[', close: ']' },
    // Servers put a longer ID of their own in the model's place, which would not fit the grammar.
    id: { key: 'id', first: false, of: ({ id }) => id.slice(0, 9) },
    nameKey: 'name',
    argumentsKey: 'arguments',
    between: ', ',
  }),
};
