import type { DraftFinding, Rule, RuleContext } from '../rule';
import { callName, pairCalls, parsedMessage } from '../../turn/calls';
import { atText } from '../causes/choice';
import { lostAttempt, proseOf } from './call-attempts';

/** A model that went on to answer, or was stopped, may only have drafted the call. */
function* attemptedCall(context: RuleContext): Generator<DraftFinding> {
  const { calls, message } = context.turn;
  if (calls.length > 0 || message?.finishReason === 'length') return;
  const attempt = lostAttempt(context, 'reasoning');
  const parsed = parsedMessage(context) !== null;
  const answered = proseOf(context, 'content').trim() !== '';
  if (attempt === undefined || (attempt.sign !== 'marker' && (answered || !parsed))) return;
  yield {
    severity: parsed && !answered ? 'error' : 'warning',
    kind: 'lost',
    statement: `${callName(attempt)} is inside the reasoning`,
    remark: parsed ? 'the client never got it' : 'most servers do not look for calls there',
    range: attempt.range,
    tool: attempt.name,
  };
}

export const callInReasoning: Rule = {
  id: 'call-in-reasoning',
  title: 'A call is inside the reasoning',
  advice: ['other-build', 'reasoning-parser', 'thinking-off'],
  consequences: ['unparsed-call', 'leaked-marker', 'stream-protocol'],
  *check(context) {
    const { calls, end } = context.turn;
    // A call that is only a draft cannot be told from a lost one before the end.
    if (end === null) return;
    yield* attemptedCall(context);
    const message = parsedMessage(context);
    const pairs = message ? pairCalls(calls, message) : [];
    const madeLater = new Set(calls.filter((call) => !call.inReasoning).map((call) => call.name));
    for (const [index, call] of calls.entries()) {
      if (!call.inReasoning) continue;
      const harmless = pairs[index]
        ? 'the server passed it on anyway'
        : madeLater.has(call.name) && 'the tool is called again after it';
      const lost = message ? 'the client never got it' : 'most servers do not look for calls there';
      yield {
        severity: harmless ? 'note' : message ? 'error' : 'warning',
        kind: harmless ? 'harmless' : 'lost',
        statement: `${callName(call)} is inside the reasoning`,
        remark: harmless || lost,
        call: index,
        ...atText(context, { start: call.start, end: Math.max(call.nameRange.end, call.start + 1) }),
      };
    }
  },
};
