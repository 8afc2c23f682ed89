import { asObject, asString, type JsonObject, parseJson } from '../base/json';
import { capabilitiesOf } from '../trace/capabilities';
import type { ServerRecord } from '../trace/records';
import type { Api } from './api';

const STRING_OR_NUMBER = /("[^"\\]*(?:\\.[^"\\]*)*")(\s*:)?|-?\d[\d.eE+-]*/g;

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

/**
 * The text of the chat request that the server makes of this one. A template shows the order of keys and the
 * spelling of numbers, and parsing would lose both, so whatever is at risk crosses as a marked string.
 */
export function chatBody(api: Api, body: string, server: ServerRecord | null, more: JsonObject = {}): string {
  const mark = crypto.randomUUID();
  const marked = body.replace(STRING_OR_NUMBER, (found, text?: string, colon?: string) => {
    if (text === undefined) return String(Number(found)) === found ? found : `"${mark}=${found}"`;
    return colon && /^"\d+"$/.test(text) ? `"${mark}${found.slice(1)}` : found;
  });
  const request = asObject(parseJson(marked)) ?? {};
  return JSON.stringify({ ...chatRequest(api, request, server), ...more })
    .replace(new RegExp(String.raw`\\*"${mark}=([^"\\]+)\\*"`, 'g'), '$1')
    .replaceAll(mark, '');
}
