/** A call that the guard took from text came from a template that may have no way to show it, or its result, to the model. */
import { CHAT } from '../../apis/chat';
import { parseRequest } from '../../apis/conversation';
import { findLosses } from '../../backends/template-losses';
import { asString } from '../../base/json';
import { dialectOfServer } from '../../dialects/registry';
import type { Hook, HookContext, Outgoing } from '../../exchange/hook';
import { withCallsWritten } from '../write-calls';
import { withTextWritten } from '../write-text';
import { isOwnCallId } from './draft';

const RENDER_MS = 3000;

/** By template. */
const resultsLostBy = new Map<string, boolean>();

/** Where the server does not tell, results stay as the template writes them. */
async function losesResults(template: string, outgoing: Outgoing, context: HookContext): Promise<boolean> {
  if (!resultsLostBy.has(template)) {
    const { backend } = await context.server(outgoing);
    const { request = {} } = outgoing;
    const signal = AbortSignal.any([outgoing.signal, AbortSignal.timeout(RENDER_MS)]);
    const render = backend.renderer?.({ upstream: context.upstream, signal }, asString(request.model));
    const lost = render && (await findLosses(render, CHAT.paths[0], request).catch(() => undefined));
    if (lost) resultsLostBy.set(template, lost.results);
  }
  return resultsLostBy.get(template) ?? false;
}

export const showingOwnCalls: Hook = async (outgoing, send, context) => {
  const { messages } = parseRequest(outgoing.request);
  const hasOwn = messages.some(({ calls }) => calls.some(({ id }) => isOwnCallId(id)));
  const template = hasOwn ? ((await context.server(outgoing)).facts.server.template ?? '') : '';
  const dialect = /tool_?calls/i.test(template) ? undefined : dialectOfServer('', template);
  if (dialect === undefined) return send(outgoing);
  const withCalls = await withCallsWritten(outgoing, { hook: 'write-calls', dialect: dialect.id }, context);
  if (!(await losesResults(template, outgoing, context))) return send(withCalls);
  return send(await withTextWritten(withCalls, { hook: 'write-results' }, context));
};
