import { asObject } from '../../base/json';
import type { Rule } from '../rule';

export const extraCalls: Rule = {
  id: 'extra-calls',
  title: 'More calls came than the request allows',
  advice: [
    "Set a stop string at the call's closing marker, which ends the turn after one call.",
    'other-build',
  ],
  unprovable: true,
  *check({ turn, evidence }) {
    const request = evidence.clientRequest;
    const count = turn.message?.calls.length ?? 0;
    const setting =
      request?.parallel_tool_calls === false
        ? '`parallel_tool_calls: false`'
        : asObject(request?.tool_choice)?.disable_parallel_tool_use === true && '`disable_parallel_tool_use`';
    if (count < 2 || !setting) return;
    yield {
      severity: 'warning',
      kind: 'parallel-calls-off',
      cause: 'server',
      statement: `The client got ${count} calls, although its request has ${setting}`,
      call: turn.calls.length > 1 ? 1 : null,
      range: turn.calls[1]?.nameRange,
    };
  },
};
