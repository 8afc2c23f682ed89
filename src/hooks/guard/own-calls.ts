import { parseRequest } from '../../apis/conversation';
import { dialectOfServer } from '../../dialects/registry';
import type { Hook } from '../../exchange/hook';
import { withCallsWritten } from '../write-calls';
import { withTextWritten } from '../write-text';
import { isOwnCallId } from './draft';

/**
 * A call that the guard took from text came from a template that may have no way to show it to the model again. Such a
 * template does not mark a result either, and the model would answer it as a message of the user's.
 */
export const showingOwnCalls: Hook = async (outgoing, send, context) => {
  const { messages } = parseRequest(outgoing.request);
  const hasOwn = messages.some(({ calls }) => calls.some(({ id }) => isOwnCallId(id)));
  const template = hasOwn ? ((await context.server(outgoing)).facts.server.template ?? '') : '';
  const dialect = /tool_?calls/i.test(template) ? undefined : dialectOfServer('', template);
  if (dialect === undefined) return send(outgoing);
  const withCalls = await withCallsWritten(outgoing, { hook: 'write-calls', dialect: dialect.id }, context);
  return send(await withTextWritten(withCalls, { hook: 'write-results' }, context));
};
