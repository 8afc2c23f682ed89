import { pathLabel } from '../../dialects/values';
import { asString, isDefined } from '../../base/json';
import { plural, quote } from '../../base/quote';
import type { Report, Rule, RuleContext } from '../rule';
import { callName, isCutOff, lastCharacter } from '../../turn/calls';

function why({ turn, evidence }: RuleContext): Pick<Report, 'cause' | 'evidence'> & { clause: string } {
  const { message, end, tokens, settings } = turn;
  if (message?.finishReason === 'length') {
    const limit = ['max_tokens', 'max_completion_tokens', 'max_output_tokens', 'n_predict']
      .map((name) => evidence.requestBody?.[name])
      .find((value) => value === tokens.count);
    return limit === undefined
      ? { clause: 'the token limit or the context ran out' }
      : { clause: `the request allows only ${plural(tokens.count, 'token')}`, cause: 'client' };
  }
  if (end?.reason === 'client-left') return { clause: 'the client hung up', cause: 'client' };
  if (evidence.reply.errors.length > 0 || end?.reason === 'server-lost')
    return { clause: 'the server failed' };
  if (!message?.finishReason) return { clause: 'the transcript ends there' };
  const stops = [settings.stop].flat().map(asString).filter(isDefined);
  const listed = `The request's stop strings are ${stops
    .slice(0, 8)
    .map((stop) => quote(stop))
    .join(', ')}.`;
  return { clause: 'the turn ended there', evidence: stops.length > 0 ? [listed] : [] };
}

export const truncatedCall: Rule = {
  id: 'truncated-call',
  *check(context) {
    const { turn } = context;
    if (turn.end === null) return;
    for (const [index, call] of turn.calls.entries()) {
      if (!isCutOff(call)) continue;
      const open = call.values.findLast(({ closed }) => !closed);
      const where = open ? ` inside ${quote(pathLabel(open.path))}` : '';
      const { clause, ...rest } =
        index === turn.calls.length - 1 ? why(context) : { clause: 'the next call starts there' };
      yield {
        severity: turn.end.reason === 'complete' && turn.message?.finishReason ? 'error' : 'warning',
        message: `${callName(call)} is cut off${where} · ${clause}`,
        range: call.end > call.start ? { start: call.end - 1, end: call.end } : lastCharacter(turn),
        call: index,
        ...rest,
      };
    }
  },
};
