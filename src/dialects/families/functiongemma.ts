import { THINK, type Dialect } from '../dialect';
import { gemmaCalls } from '../syntax/gemma';

const END_OF_TURN = ['<start_function_response>', '<end_of_turn>'];

export const functionGemma: Dialect = {
  id: 'functiongemma',
  template: /<start_function_call>/,
  signature: /<start_function_call>\s*call:/,
  reasoning: THINK,
  endOfTurn: END_OF_TURN,
  calls: gemmaCalls({
    open: '<start_function_call>',
    close: '<end_function_call>',
    quote: '<escape>',
    endOfTurn: END_OF_TURN,
  }),
};
