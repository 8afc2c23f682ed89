import { asObject, asString, type JsonObject } from '../base/json';
import { rewriteJson } from '../base/json-rewrite';
import { capabilitiesOf } from '../trace/capabilities';
import type { ServerRecord } from '../trace/records';
import type { Api } from './api';

/** The chat request that this server makes of a request of any API. */
export function chatRequest(api: Api, request: JsonObject, server: ServerRecord | null): JsonObject {
  const { system } = request;
  const drops = Array.isArray(system) && capabilitiesOf(server).has('drops-client-headers');
  const kept = drops
    ? {
        ...request,
        system: system.filter((block) => !asString(asObject(block)?.text)?.startsWith('x-anthropic-')),
      }
    : request;
  return api.toChat?.(kept) ?? request;
}

/** The text of the chat request that the server makes of this one. */
export function chatBody(api: Api, body: string, server: ServerRecord | null, more: JsonObject = {}): string {
  return rewriteJson(body, (request) => ({ ...chatRequest(api, request, server), ...more }));
}
