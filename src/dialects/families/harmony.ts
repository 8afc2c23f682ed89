import type { Dialect } from '../dialect';
import { channelCalls, NEXT_MESSAGE } from '../syntax/channels';

export const harmony: Dialect = {
  id: 'harmony',
  chatFormat: /^GPT-OSS/,
  template: /<\|channel\|>/,
  signature: /<\|channel\|>(?:analysis|commentary|final)(?:<\|message\|>| ?to=| ?json| ?<\|constrain\|>)/,
  hint: /<\|channel\|>/,
  reasoning: { open: '<|channel|>analysis<|message|>', close: '<|end|>', closesAnyPart: true },
  content: { open: '<|channel|>final<|message|>', close: '<|end|>' },
  betweenParts: NEXT_MESSAGE,
  endOfTurn: ['<|call|>', '<|return|>'],
  calls: channelCalls,
};
