import { THINK, type Dialect } from '../dialect';
import { pythonic } from '../syntax/pythonic';

export const llama4: Dialect = {
  id: 'llama4',
  template: /<\|python_start\|>/,
  signature: /<\|python_start\|>\s*\[?\s*[\w.-]+\(/,
  bareModels: /llama.?4/i,
  reasoning: THINK,
  endOfTurn: ['<|eot|>', '<|eom|>'],
  calls: pythonic({ open: '<|python_start|>', close: '<|python_end|>' }),
};
