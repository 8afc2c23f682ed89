import { THINK, type Dialect } from '../dialect';
import { jsonEnvelope } from '../syntax/json-envelope';

export const internlm: Dialect = {
  id: 'internlm',
  template: /<\|action_start\|> ?<\|plugin\|>/,
  signature: /<\|action_start\|> ?<\|plugin\|>\s*\{/,
  reasoning: THINK,
  endOfTurn: ['<|im_end|>'],
  calls: jsonEnvelope({
    open: ['<|action_start|><|plugin|>', '<|action_start|> <|plugin|>'],
    close: ['<|action_end|>'],
    nameKey: 'name',
    argumentsKey: 'parameters',
    between: '',
  }),
};
