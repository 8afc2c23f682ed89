import { THINK, type Dialect } from '../dialect';
import { PYTHON_LIST_START, pythonic } from '../syntax/pythonic';

export const lfm2: Dialect = {
  id: 'lfm2',
  template: /<\|tool_(?:call|list)_start\|>|List of tools: \[/,
  signature: /<\|tool_call_start\|>\s*\[?\s*[\w.-]+\(/,
  bareCall: PYTHON_LIST_START,
  bareModels: /lfm|llama.?4/i,
  reasoning: THINK,
  endOfTurn: ['<|im_end|>'],
  calls: pythonic({ open: '<|tool_call_start|>', close: '<|tool_call_end|>' }),
};
