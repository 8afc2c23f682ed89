/** The agent's side of a full context. Where the server drops text to make room, `missing-from-prompt` tells of it. */
import { ownLimit } from '../../apis/fields';
import { plural } from '../../base/quote';
import type { AnalysedTurn } from '../../turn/types';
import type { JsonObject } from '../../base/json';
import { lastCharacter } from '../../turn/calls';
import type { DraftFinding, Rule, RuleContext } from '../rule';

/** Servers stop a few tokens short of the end. */
const SPARE_TOKENS = 4;
const NEARLY_FULL = 0.9;

/** The request's limit for its reply, where the context has no room for that. An agent that knew the size would ask for less. */
export function limitBeyondContext(
  { context: { size }, usage }: AnalysedTurn,
  request: JsonObject = {},
): number | undefined {
  const limit = ownLimit(request) ?? Infinity;
  const prompt = usage.needed ?? usage.prompt ?? 0;
  return size !== null && limit !== Infinity && prompt + limit > size ? limit : undefined;
}

/** For a finding about a full context. */
export function contextEvidence({ turn, evidence }: RuleContext): string[] {
  const { size } = turn.context;
  const limit = limitBeyondContext(turn, evidence.clientRequest);
  if (size === null) return [];
  const unaware = `The agent does not seem to know that: its request allows ${plural(limit ?? 0, 'token')} more for the reply.`;
  return [`One request can use ${plural(size, 'token')}.`, ...(limit === undefined ? [] : [unaware])];
}

function overflow({ turn, evidence }: RuleContext, size: number, used: number): DraftFinding | undefined {
  const { usage, failure, message } = turn;
  const context = `a context of ${plural(size, 'token')}`;
  if (failure !== null) {
    if ((usage.needed ?? 0) < size) return undefined;
    const statement = `The agent sent a prompt of ${plural(usage.needed ?? 0, 'token')} to ${context}`;
    return { severity: 'error', kind: 'prompt-too-long', cause: 'client', statement };
  }
  const prompt = usage.prompt ?? 0;
  const limit = limitBeyondContext(turn, evidence.clientRequest);
  const metOwnLimit = used - prompt === ownLimit(evidence.requestBody ?? {});
  if (message?.finishReason === 'length' && !metOwnLimit && used >= size - SPARE_TOKENS && used <= size + 1)
    return {
      severity: 'warning',
      kind: 'no-room-for-reply',
      // A reply that takes most of the context by itself is not the agent's doing.
      cause: prompt > size / 2 ? 'client' : 'unknown',
      statement: `The reply is cut off at the end of ${context}, of which the prompt took ${prompt.toLocaleString('en-US')}`,
      range: lastCharacter(turn),
    };
  if (limit === undefined || used < NEARLY_FULL * size || used > size) return undefined;
  const statement = `The conversation has nearly filled ${context}`;
  return { severity: 'note', kind: 'nearly-full', cause: 'client', statement };
}

export const contextOverflow: Rule = {
  id: 'context-overflow',
  title: 'The conversation outgrows the context',
  advice: ['tell-context', 'raise-context'],
  consequences: ['server-error', 'unfinished-turn', 'truncated-call'],
  spansCalls: true,
  unprovable: true,
  liesIn: 'ending',
  *check(context) {
    const { size, used } = context.turn.context;
    if (context.turn.end === null || size === null || used === null) return;
    const finding = overflow(context, size, used);
    if (finding) yield { ...finding, evidence: contextEvidence(context) };
  },
};
