import { THINK, type Dialect } from '../dialect';
import { jsonEnvelope } from '../syntax/json-envelope';
import { dsmlCalls } from './deepseek-dsml';

const [OPEN, OLDER_OPEN] = ['<|function_call|>', 'function call<|role_sep|>\n'];

function opensWith(open: string[]): Dialect['calls'] {
  return jsonEnvelope({ open, close: [], nameKey: 'name', argumentsKey: 'arguments', between: '' });
}

export const gigachat: Dialect = {
  id: 'gigachat',
  template: /<\|role_sep\|>/,
  signature: /(?:<\|function_call\|>|function call<\|role_sep\|>)\s*\{/,
  reasoning: THINK,
  endOfTurn: ['<|message_sep|>', '</s>'],
  calls: opensWith([OPEN, OLDER_OPEN]),
  // 3.0.
  variant: { when: /^(?![^]*<\|function_call\|>)[^]*<\|role_sep\|>/, calls: opensWith([OLDER_OPEN, OPEN]) },
};

export const gigachat35: Dialect = {
  id: 'gigachat-3.5',
  template: /｜GCML｜/,
  signature: /<｜GCML｜invoke name="/,
  hint: /<｜GCML｜/,
  reasoning: THINK,
  endOfTurn: gigachat.endOfTurn,
  calls: dsmlCalls(['tool_calls'], '｜GCML｜'),
};
