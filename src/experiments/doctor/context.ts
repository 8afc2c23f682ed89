/** Whether the agent's request fits the context, and what the server does with one that does not. */
import { plural } from '../../base/quote';
import type { JsonObject } from '../../base/json';
import { advise } from '../../rules/advice/advise';
import { contextOverflow, limitBeyondContext } from '../../rules/turn/context-overflow';
import { missingFromPrompt } from '../../rules/turn/missing-from-prompt';
import type { AnalysedTurn } from '../../turn/types';
import { type CheckResult, found, notChecked, passed } from './checks';

/** A coding agent's prompt and tools, with a few files that it has read, take this much. */
const ROOM_FOR_AN_AGENT = 16_384;

export const SIZE_UNKNOWN = notChecked('The server does not show the size of its context.');

/** `turn` is the reply of one token to `request`. */
export function checkRoom(turn: AnalysedTurn, request: JsonObject): CheckResult {
  const { size } = turn.context;
  if (size === null) return SIZE_UNKNOWN;
  const context = `a context of ${plural(size, 'token')}`;
  const fault = {
    rule: contextOverflow.id,
    cause: 'client',
    advice: advise(contextOverflow.advice, turn),
  } as const;
  if (turn.findings.some(({ kind }) => kind === 'prompt-too-long' || kind === 'cut'))
    return found({
      ...fault,
      kind: 'prompt-too-long',
      severity: 'error',
      statement: `The request's prompt does not fit ${context}`,
      advice: advise(['raise-context', 'tell-context'], turn),
    });
  const limit = limitBeyondContext(turn, request);
  if (limit === undefined)
    return passed(`One request can use ${plural(size, 'token')}. Give your agent that size.`);
  const statement = `The request allows ${plural(limit, 'token')} for the reply, more than its prompt leaves of ${context}, so the agent does not seem to know that size`;
  return found({ ...fault, kind: 'size-unknown-to-agent', severity: 'warning', statement });
}

export function cannotTryOverflow(size: number): CheckResult {
  return notChecked(
    `By default this server drops the start of a conversation past ${plural(size, 'token')}, and tells nobody. Trying that could leave it stuck.`,
  );
}

/** `cuts`: the server took a prompt that is longer than its context. */
export function checkOverflow(turn: AnalysedTurn, size: number, cuts: boolean): CheckResult {
  if (!cuts) return passed('The server refuses a prompt that is too long, so the agent can shorten it.');
  const isSmall = size < ROOM_FOR_AN_AGENT;
  return found({
    ...{ rule: missingFromPrompt.id, kind: 'cuts-silently', cause: 'server' },
    severity: isSmall ? 'warning' : 'note',
    statement: `Past ${plural(size, 'token')}${isSmall ? ', which an agent soon reaches,' : ''} the server drops the start of the conversation and tells nobody`,
    advice: advise(['raise-context', 'tell-context'], turn),
  });
}
