import { parseRequest } from '../../apis/conversation';
import { dialectOfServer } from '../../dialects/registry';
import type { Hook } from '../../exchange/hook';
import { withCallsWritten } from '../write-calls';
import { isOwnCallId } from './draft';

/**
 * A call that the guard took from text came from a template that may have no way to show it to the model again.
 * Results stay as the template writes them, since that is the form that the model has learnt.
 */
export const showingOwnCalls: Hook = async (outgoing, send, context) => {
  const { messages } = parseRequest(outgoing.request);
  const hasOwn = messages.some(({ calls }) => calls.some(({ id }) => isOwnCallId(id)));
  const template = hasOwn ? ((await context.server(outgoing)).facts.server.template ?? '') : '';
  const dialect = /tool_?calls/i.test(template) ? undefined : dialectOfServer('', template);
  if (dialect === undefined) return send(outgoing);
  return send(await withCallsWritten(outgoing, { hook: 'write-calls', dialect: dialect.id }, context));
};
