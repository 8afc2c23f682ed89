import type { Dialect } from '../dialect';
import { headedJson } from '../syntax/headed-json';
import { MISTRAL_CALL_ID, MISTRAL_REASONING } from './mistral-nemo';

function callsWith(afterName: (id: string) => string): Dialect['calls'] {
  return headedJson({
    callOpen: '[TOOL_CALLS]',
    header: /^\s*(?<name>[\w.:-]+)\s*(?:\[CALL_ID\]\s*(?<id>[\w-]*)\s*)?/d,
    headerParts: ['[CALL_ID]'],
    writeHeader: ({ id }) => ({ before: '', after: afterName(id) }),
    argumentsOpen: '[ARGS]',
    argumentsOpenIsOptional: true,
    callClose: [],
  });
}

export const mistralArgs: Dialect = {
  id: 'mistral-args',
  template: /\[ARGS\]/,
  signature: /\[TOOL_CALLS\]\s*[\w.:-]+\s*(?:\[ARGS\]|\[CALL_ID\]|\{)/,
  hint: /\[TOOL_CALLS\]\w|\[\/THINK\]/,
  reasoning: MISTRAL_REASONING,
  endOfTurn: ['</s>'],
  calls: callsWith(() => ''),
  // Small 3.2.
  variant: { when: /\[CALL_ID\]/, calls: callsWith((id) => `[CALL_ID]${id}`), callId: MISTRAL_CALL_ID },
};
