import { parseJson } from '../../base/json';
import { callName, isCutOff } from '../../turn/calls';
import type { Rule } from '../rule';
import { BROKEN_CALL_CONSEQUENCES, firstProblems } from './call-problems';

function isJson(text: string | undefined): boolean {
  return text === undefined || parseJson(text) !== undefined;
}

export const invalidJson: Rule = {
  id: 'invalid-json',
  title: 'The arguments are not JSON',
  advice: 'Start the server with `--jinja` and send the tools, so that a grammar holds the arguments.',
  consequences: BROKEN_CALL_CONSEQUENCES,
  *check(context) {
    yield* firstProblems(context, 'invalid-json');
    const { calls, message, end } = context.turn;
    if (end === null || message?.finishReason !== 'tool_calls') return;
    for (const [index, call] of calls.entries()) {
      if (!isCutOff(call) || isJson(message.calls[index]?.arguments)) continue;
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
