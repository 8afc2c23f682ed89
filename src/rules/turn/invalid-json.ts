import { parseJson } from '../../base/json';
import { quote } from '../../base/quote';
import { pathLabel } from '../../dialects/values';
import { callName, isCutOff } from '../../turn/calls';
import type { Rule } from '../rule';
import { BROKEN_CALL_CONSEQUENCES, firstProblems, unquotedEnd } from './call-problems';

function isJson(text: string | undefined): boolean {
  return text === undefined || parseJson(text) !== undefined;
}

export const invalidJson: Rule = {
  id: 'invalid-json',
  title: 'The arguments are not JSON',
  advice: ['other-build', 'penalties-off', 'better-model'],
  adviceByKind: { unfinished: ['other-build', 'other-back-end'] },
  consequences: BROKEN_CALL_CONSEQUENCES,
  *check(context) {
    yield* firstProblems(context, 'invalid-json');
    const { calls, message, end } = context.turn;
    if (end === null) return;
    for (const [index, call] of calls.entries()) {
      const open = unquotedEnd(context, call);
      if (open) {
        yield {
          severity: 'error',
          kind: 'open-string',
          statement: `${callName(call)} has no closing quote after ${quote(pathLabel(open.path))}`,
          call: index,
          range: { start: open.start, end: open.end },
        };
      }
      if (
        open ||
        message?.finishReason !== 'tool_calls' ||
        !isCutOff(call) ||
        isJson(message.calls[index]?.arguments)
      )
        continue;
      const range = { start: Math.max(call.start, call.end - 1), end: call.end };
      yield {
        severity: 'error',
        kind: 'unfinished',
        statement: `${callName(call)} reached the client as unfinished JSON`,
        call: index,
        range,
      };
    }
  },
};
