import { parseRequest } from '../../apis/conversation';
import type { ClientMessage } from '../../apis/message';
import { ownLimit } from '../../apis/fields';
import { asCount, asObject, asString, type JsonObject } from '../../base/json';
import { plural, quote } from '../../base/quote';
import { isInFence, lastCharacter, parsedMessage } from '../../turn/calls';
import { offeredTools } from '../../turn/dialect-choice';
import { atText } from '../causes/choice';
import type { DraftFinding, Rule, RuleContext } from '../rule';
import { forbidsCalls } from './call-attempts';

/** An end token, and an empty pair of reasoning markers with their line breaks. */
const TOKENS_OF_NOTHING = 6;
/** More than the markers and layout that any family puts around its reasoning and its answer. */
const TOKENS_OF_FRAME = 24;
const ENDS_ON_COLON = /[:：][*_]{0,2}$/;
const WORDS_OF_SENTENCE = 3;

function cutByLimit({ turn, evidence }: RuleContext): DraftFinding {
  const { written: count, requestBody: body } = evidence;
  const isOwnLimit = count > 0 && ownLimit(body ?? {}) === count;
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
  const count = context.evidence.written;
  return count > TOKENS_OF_NOTHING
    ? {
        severity: 'error',
        kind: 'nothing-delivered',
        statement: `The model wrote ${plural(count, 'token')}, and the client got none of them`,
      }
    : { severity: 'warning', kind: 'nothing-written', statement: 'The reply is empty' };
}

/** No text has more tokens than bytes, so the rest went elsewhere. */
function littleDelivered({ turn, evidence }: RuleContext, message: ClientMessage): DraftFinding | undefined {
  const { requestBody: body = {}, usage, written } = evidence;
  // An agent need not save the reasoning, and a server counts every choice.
  const mayHaveMore = turn.request?.rebuilt || body.include_reasoning === false || (asCount(body.n) ?? 1) > 1;
  if (mayHaveMore || asObject(body.reasoning)?.exclude === true) return undefined;
  const seenReasoning = turn.spans
    .filter(({ kind }) => kind === 'reasoning')
    .map(({ start, end }) => turn.text.slice(start, end));
  const { length: bytes } = new TextEncoder().encode(
    message.content + (message.reasoning || seenReasoning.join('')),
  );
  if (written - (usage.reasoning ?? 0) <= bytes + TOKENS_OF_FRAME) return undefined;
  const delivered = message.content.length + message.reasoning.length;
  return {
    severity: 'warning',
    kind: 'little-delivered',
    statement: `The model wrote ${plural(written, 'token')}, and the client got only ${plural(delivered, 'character')} and no call`,
  };
}

/** A sentence that ends on a colon promises more. A label, a line of code or a quotation does not. */
function endsOnColon({ turn, evidence }: RuleContext, { content }: ClientMessage): DraftFinding | undefined {
  const answer = content.trimEnd();
  const line = answer.slice(answer.lastIndexOf('\n') + 1).trim();
  if (!ENDS_ON_COLON.test(line.slice(-3)) || isInFence(answer, answer.length)) return undefined;
  const { messages } = parseRequest(evidence.meantRequest);
  const fewestWords = WORDS_OF_SENTENCE - Number(messages.at(-1)?.role === 'tool');
  // The scripts that have a wide colon have no spaces.
  const words = line.includes('：') ? line.length / 2 : line.split(/\s+/).length;
  if (words < fewestWords || messages.some(({ role, text }) => role !== 'assistant' && text.includes(line)))
    return undefined;
  const start = turn.text.lastIndexOf(line.slice(-3));
  return {
    severity: 'warning',
    kind: 'ends-on-colon',
    statement: 'The reply ends on a colon, and no call follows',
    evidence: [`Its last words are ${quote(line.slice(-80))}.`],
    range: start === -1 ? null : { start: start + 2, end: start + 3 },
  };
}

/** An answer where the client may have been owed a call. */
function stopsShort(context: RuleContext): DraftFinding | undefined {
  const message = parsedMessage(context);
  const mayCall = offeredTools(context.evidence)?.size !== 0 && !forbidsCalls(context);
  if (message === null || context.turn.calls.length > 0 || !mayCall) return undefined;
  return littleDelivered(context, message) ?? endsOnColon(context, message);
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
    'little-delivered': ['other-build', 'tool-parser', 'read-log'],
    'ends-on-colon': ['other-build', 'stop-strings', 'penalties-off', 'own-template'],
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
    if (outcome === 'cut') return;
    const finding = outcome === 'empty' ? empty(context) : (unmetChoice(context) ?? stopsShort(context));
    if (finding) yield finding;
  },
  *skipped({ turn }) {
    if (turn.outcome === 'cut')
      yield { code: 'rest-of-turn', message: 'The rest of the turn never came, so it was not checked.' };
  },
};
