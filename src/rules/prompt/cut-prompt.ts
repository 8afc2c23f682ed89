/** What the counts of tokens show of a server that dropped a part of the prompt. */
import { parseRequest } from '../../apis/conversation';
import { plural } from '../../base/quote';
import type { DraftFinding, RuleContext } from '../rule';
import { fewestForMessages, wordCount } from './fewest-tokens';

const SMALLEST_CONTEXT = 512;
/** Few tokenizers get this many characters into a token, over a whole prompt. */
const LONG_TOKEN = 5;

export const CUT = { severity: 'warning', kind: 'cut', cause: 'server' } as const;

/** Where the size is not known, a count that is a power of two may be it. */
function readsOnlyItsSize({ turn, evidence }: RuleContext, read: number): boolean {
  if (turn.context.size !== null) return read === turn.context.size;
  const isRound = read >= SMALLEST_CONTEXT && Number.isInteger(Math.log2(read));
  // A server that reports its cache refuses a prompt that is too long.
  if (!isRound || turn.usage.reused !== undefined) return false;
  const { conversation } = parseRequest(evidence.requestBody);
  const text = turn.prompt ?? conversation.map((said) => said.text).join(' ');
  return text.length >= LONG_TOKEN * read || wordCount(text) > read;
}

/** An agent's history may hold more than the agent sent. */
function cannotHaveFitted({ turn, evidence }: RuleContext): boolean {
  const { size } = turn.context;
  if (size === null || turn.request?.rebuilt) return false;
  return fewestForMessages(parseRequest(evidence.requestBody).messages) > size;
}

export function cutByCounts(context: RuleContext): DraftFinding | undefined {
  const { usage, message, failure } = context.turn;
  const { size, used } = context.turn.context;
  const { prompt: read, needed } = usage;
  if (failure !== null) return undefined;
  if (read !== undefined) {
    const only = `The server read only ${plural(read, 'token')} of`;
    if (needed !== undefined && size !== null && needed >= size && needed > read)
      return { ...CUT, statement: `${only} the prompt's ${needed.toLocaleString('en-US')}` };
    if (readsOnlyItsSize(context, read))
      return { ...CUT, statement: `${only} the prompt, which is the size of its context` };
    if (needed === undefined && cannotHaveFitted(context))
      return { ...CUT, statement: `${only} a prompt that is too long for its context` };
    // The last token needs no place in the context.
    if (size !== null && used !== null && used > size + 1)
      return {
        ...CUT,
        kind: 'shifted',
        statement:
          'The context filled up during the reply, and the server dropped a part of the prompt to go on',
      };
  }
  // llama-server also says so when the reply runs into the end of the context.
  if (usage.truncated && message?.finishReason !== 'length')
    return { ...CUT, statement: 'The server says that it cut the prompt to fit its context' };
  return undefined;
}
