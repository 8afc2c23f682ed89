import { CHAT } from '../../apis/chat';
import { chatBody } from '../../apis/chat-body';
import { setFields, uncarriedFields } from '../../apis/fields';
import { apiAt, apiFor } from '../../apis/registry';
import { Failure } from '../../base/failure';
import { asObject, type JsonObject, parseJson } from '../../base/json';
import { capabilitiesOf } from '../../trace/capabilities';
import type { ServerRecord } from '../../trace/records';
import type { AnalysedTurn } from '../../turn/types';

/** `body` is JSON as text, since a template shows the order of its keys. */
export interface TrialRequest {
  path: string;
  body: string;
}

/** As the agent sent it, with nothing that Tokenscope added. */
export function requestOf({ request }: Pick<AnalysedTurn, 'request'>): TrialRequest {
  const body = asObject(parseJson(request?.body ?? ''));
  if (request === null || body === undefined)
    throw new Failure('not-possible', 'The transcript does not hold the request, so it cannot be run again.');
  return { path: (apiAt(request.path) ?? apiFor(body)).paths[0], body: request.body };
}

/** Where its own route would drop one of the fields, the request goes as the chat request that the server makes of it. */
export function withFields(
  { path, body }: TrialRequest,
  fields: JsonObject,
  server: ServerRecord,
): TrialRequest {
  const api = apiAt(path) ?? CHAT;
  const needsChat =
    uncarriedFields(api, fields, server).length > 0 && capabilitiesOf(server).has('streamed-probabilities');
  if (needsChat) return { path: CHAT.paths[0], body: setFields(CHAT, chatBody(api, body), fields) };
  return { path, body: setFields(api, body, fields) };
}
