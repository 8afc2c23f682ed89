import { pathLabel } from '../../dialects/values';
import { asString, isDefined } from '../../base/json';
import { plural, quote } from '../../base/quote';
import type { DraftFinding, Rule, RuleContext } from '../rule';
import { deed } from '../wording';
import { BROKEN_CALL_CONSEQUENCES, unquotedEnd } from './call-problems';
import { callName, isCutOff, lastCharacter } from '../../turn/calls';

function why({ turn, evidence }: RuleContext): Pick<DraftFinding, 'kind' | 'remark' | 'cause' | 'evidence'> {
  const { message, end, tokens, settings } = turn;
  if (message?.finishReason === 'length') {
    const limit = ['max_tokens', 'max_completion_tokens', 'max_output_tokens', 'n_predict']
      .map((name) => evidence.requestBody?.[name])
      .find((value) => value === tokens.count);
    return limit === undefined
      ? { kind: 'limit', remark: 'the token limit or the context ran out' }
      : {
          kind: 'request-limit',
          remark: `the request allows only ${plural(tokens.count, 'token')}`,
          cause: 'client',
        };
  }
  if (end?.reason === 'client-left')
    return { kind: 'client-left', remark: deed('client', 'hung up'), cause: 'client' };
  if (evidence.reply.errors.length > 0 || end?.reason === 'server-lost')
    return { kind: 'server-failed', remark: 'the server failed' };
  if (!message?.finishReason) return { kind: 'transcript-ends', remark: 'the transcript ends there' };
  const stops = [settings.stop].flat().map(asString).filter(isDefined);
  const listed = `The request's stop strings are ${stops
    .slice(0, 8)
    .map((stop) => quote(stop))
    .join(', ')}.`;
  return { kind: 'turn-ended', remark: 'the turn ended there', evidence: stops.length > 0 ? [listed] : [] };
}

export const truncatedCall: Rule = {
  id: 'truncated-call',
  title: 'A call is cut off',
  advice: ['more-room'],
  adviceByKind: {
    'turn-ended': ['stop-strings', 'other-build', 'other-back-end'],
    'client-left': ["Raise the client's timeout, unless you stopped the turn yourself."],
    'server-failed': ['read-log', 'other-build'],
    'transcript-ends': ['Bring the reply through to its last line.'],
    'next-call': ['Compare the call with the earlier calls in the Prompt tab: models copy their form.'],
  },
  consequences: BROKEN_CALL_CONSEQUENCES.filter((rule) => rule !== 'server-error'),
  liesIn: 'ending',
  *check(context) {
    const { turn } = context;
    if (turn.end === null) return;
    for (const [index, call] of turn.calls.entries()) {
      if (!isCutOff(call) || unquotedEnd(context, call)) continue;
      const open = call.values.findLast(({ closed }) => !closed);
      const where = open ? ` inside ${quote(pathLabel(open.path))}` : '';
      const reason =
        index === turn.calls.length - 1
          ? why(context)
          : { kind: 'next-call', remark: 'the next call starts there' };
      yield {
        severity: turn.end.reason === 'complete' && turn.message?.finishReason ? 'error' : 'warning',
        statement: `${callName(call)} is cut off${where}`,
        range: call.end > call.start ? { start: call.end - 1, end: call.end } : lastCharacter(turn),
        call: index,
        ...reason,
      };
    }
  },
};
