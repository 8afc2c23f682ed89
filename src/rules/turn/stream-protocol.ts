import { quote } from '../../base/quote';
import type { Rule } from '../rule';
import { parsedMessage } from '../../turn/calls';

export const streamProtocol: Rule = {
  id: 'stream-protocol',
  title: 'The reply breaks the protocol',
  advice: ['other-build', 'unstreamed'],
  consequences: ['unknown-tool', 'invalid-json', 'schema-violation', 'duplicate-key'],
  liesIn: 'delivery',
  *check(context) {
    const { turn, evidence } = context;
    const base = { severity: 'warning', cause: 'parser' } as const;
    for (const [statement, call] of evidence.reply.breaches) {
      yield {
        ...base,
        kind: 'bad-delta',
        statement,
        call: call !== null && call < turn.calls.length ? call : null,
      };
    }
    const [garbage] = evidence.garbage;
    if (garbage !== undefined && (evidence.status ?? 200) < 400)
      yield {
        severity: 'error',
        kind: 'garbage',
        statement: `The server sent data that means nothing in any API: ${garbage}`,
      };

    const message = parsedMessage(context);
    if (message === null) return;
    const ids = new Set<string>();
    const shared = message.calls.findIndex(({ id }) => id !== '' && ids.size === ids.add(id).size);
    if (shared !== -1) {
      const id = quote(message.calls[shared]?.id ?? '');
      yield {
        severity: 'warning',
        kind: 'shared-id',
        statement: `Two calls have the ID ${id}, so their results cannot be told apart`,
      };
    }
    if (message.finishReason === 'tool_calls' && message.calls.length === 0)
      yield {
        ...base,
        kind: 'finish-without-call',
        statement: 'The finish reason is `tool_calls`, and the reply has no call',
      };
    if (message.finishReason === 'stop' && message.calls.length > 0 && evidence.reply.statedFinish)
      yield {
        ...base,
        kind: 'call-with-stop',
        statement: 'The reply has a call and the finish reason `stop`, on which many agents end their loop',
      };
  },
};
