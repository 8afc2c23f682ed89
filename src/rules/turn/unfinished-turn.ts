import { parseRequest } from '../../apis/conversation';
import { asCount, asObject, asString, type JsonObject } from '../../base/json';
import { plural, quote } from '../../base/quote';
import { lastCharacter } from '../../turn/calls';
import { atText } from '../causes/choice';
import type { DraftFinding, Rule, RuleContext } from '../rule';

const LIMITS = ['max_tokens', 'max_completion_tokens', 'max_output_tokens', 'n_predict'];
/** An end token, and an empty pair of reasoning markers with their line breaks. */
const TOKENS_OF_NOTHING = 6;

function cutByLimit({ turn, evidence }: RuleContext): DraftFinding {
  const { count } = turn.tokens;
  const body = evidence.requestBody;
  const limits = [...LIMITS.map((name) => body?.[name]), asObject(body?.options)?.num_predict];
  const isOwnLimit = count > 0 && limits.some((limit) => asCount(limit) === count);
  const inReasoning = turn.calls.length === 0 && !turn.spans.some(({ kind }) => kind === 'content');
  // Clients ask for one token to see that a server is up, and cut a title or a summary on purpose.
  const isHarmless = (isOwnLimit && count === 1) || (!inReasoning && parseRequest(body).tools === null);
  return {
    severity: isHarmless ? 'note' : 'warning',
    kind: 'limit',
    cause: isOwnLimit ? 'client' : 'unknown',
    statement: inReasoning ? 'The turn is cut off before any answer or call' : 'The turn is cut off',
    remark: isOwnLimit
      ? `the request allows only ${plural(count, 'token')}`
      : 'the token limit or the context ran out',
    range: lastCharacter(turn),
  };
}

function empty(context: RuleContext): DraftFinding | undefined {
  const { turn } = context;
  const reasoning = turn.spans.findLast(
    ({ kind, start, end }) => kind === 'reasoning' && turn.text.slice(start, end).trim() !== '',
  );
  // A paste may simply stop in the reasoning.
  if (turn.message === null && (reasoning === undefined || reasoning.end === turn.text.length))
    return undefined;
  if (reasoning !== undefined) {
    const statement = 'The turn ends after its reasoning, with no answer and no call';
    const range = lastCharacter(turn);
    return { severity: 'warning', kind: 'only-reasoning', statement, ...(range && atText(context, range)) };
  }
  const { count } = turn.tokens;
  return count > TOKENS_OF_NOTHING
    ? {
        severity: 'error',
        kind: 'nothing-delivered',
        statement: `The model wrote ${plural(count, 'token')}, and the client got none of them`,
      }
    : { severity: 'warning', kind: 'nothing-written', statement: 'The reply is empty' };
}

/** In the words of any API. `true` is any tool, and `false` none. */
function demandedTool({ tool_choice: choice }: JsonObject): string | boolean | undefined {
  const named = asString(asObject(asObject(choice)?.function ?? choice)?.name);
  const mode = asString(choice) ?? asObject(choice)?.type;
  return named ?? (mode === 'required' || mode === 'any' ? true : mode === 'none' ? false : undefined);
}

function unmetChoice({ turn, evidence }: RuleContext): DraftFinding | undefined {
  const { requestBody: body, reply, grammar } = evidence;
  if (body === undefined || !reply.started || reply.raw || parseRequest(body).tools === null)
    return undefined;
  const demanded = demandedTool(body);
  const names = reply.message.calls.map(({ name }) => name);
  const isMet = typeof demanded === 'string' ? names.includes(demanded) : demanded === names.length > 0;
  if (demanded === undefined || isMet || turn.calls.length > names.length) return undefined;
  const wanted =
    typeof demanded === 'string' ? `a call to ${quote(demanded)}` : demanded ? 'a call' : 'no call';
  const isUnenforced = demanded !== false && grammar !== null && (grammar.lazy || grammar.text === '');
  return {
    severity: 'warning',
    kind: 'tool-choice',
    cause: isUnenforced ? 'server' : 'unknown',
    statement: `\`tool_choice\` demands ${wanted}, and the client got ${names[0] === undefined ? 'none' : `one to ${quote(names[0])}`}`,
    evidence: isUnenforced ? ['The server used no grammar that would have enforced it.'] : [],
  };
}

export const unfinishedTurn: Rule = {
  id: 'unfinished-turn',
  title: 'The turn gives the client nothing to go on',
  advice: ['stop-strings', 'other-build', 'own-template'],
  adviceByKind: {
    limit: ['more-room', 'reasoning-budget'],
    'only-reasoning': ['other-build', 'reasoning-parser', 'thinking-off'],
    'nothing-delivered': ['other-build', 'tool-parser', 'read-log'],
    'tool-choice': [
      'Not every server enforces every `tool_choice`. Offer only the wanted tool, with `"required"`.',
      'other-build',
    ],
  },
  liesIn: 'ending',
  *check(context) {
    const { outcome, calls, message } = context.turn;
    // Other rules tell of a call that was cut or lost.
    const hasLostCall = calls.at(-1)?.closed === false || (outcome === 'empty' && calls.length > 0);
    if (outcome === null || outcome === 'failed' || hasLostCall) return;
    if (outcome === 'cut' && message?.finishReason === 'length') yield cutByLimit(context);
    const finding =
      outcome === 'cut' ? undefined : outcome === 'empty' ? empty(context) : unmetChoice(context);
    if (finding) yield finding;
  },
  *skipped({ turn }) {
    if (turn.outcome === 'cut')
      yield { code: 'rest-of-turn', message: 'The rest of the turn never came, so it was not checked.' };
  },
};
