/** Rewrites a request that its server would refuse. Each message and schema is always rewritten alike, so the prompt's start stays. */
import type { Api } from '../apis/api';
import { filterKeywords } from '../apis/schema-keywords';
import { asArray, asObject, asString, isObject, type JsonObject } from '../base/json';
import { rewriteJson } from '../base/json-rewrite';
import { changedBy, type Outgoing } from '../exchange/hook';
import type { HookSpec } from '../trace/fix';
import { OF_CHAT_MESSAGES } from './rewrite-messages';

export type Rewrite = Extract<
  HookSpec,
  { hook: 'system-as-user' | 'drop-keywords' | 'drop-tools' | 'drop-fields' | keyof typeof OF_CHAT_MESSAGES }
>;

/** A tool of the server's own, such as `web_search`, has only a type. */
export function toolLabel(listed: unknown): string {
  const tool = asObject(listed);
  return asString((asObject(tool?.function) ?? tool)?.name) ?? asString(tool?.type) ?? '';
}

function systemAsUser(request: JsonObject, { history }: Api): JsonObject {
  const list = history && request[history.field];
  if (history === undefined || !Array.isArray(list)) return request;
  // These become the first message.
  const hasOwnField = Boolean(request.system ?? request.instructions);
  const isLate = (role: unknown, at: number): boolean =>
    (role === 'system' || role === 'developer') && (at > 0 || hasOwnField);
  const messages = asArray(list).map((sent, at) =>
    isObject(sent) && isLate(sent.role, at) ? { ...sent, role: 'user' } : sent,
  );
  return { ...request, [history.field]: messages };
}

function withoutKeywords(
  request: JsonObject,
  keywords: readonly string[],
  tool: string | undefined,
): JsonObject {
  const plain = (listed: unknown): unknown => {
    if (!isObject(listed)) return listed;
    if (isObject(listed.function)) return { ...listed, function: plain(listed.function) };
    if (Array.isArray(listed.tools)) return { ...listed, tools: listed.tools.map(plain) };
    const field = ['parameters', 'input_schema'].find((name) => asObject(listed[name]));
    if (field === undefined || (tool !== undefined && listed.name !== tool)) return listed;
    return { ...listed, [field]: filterKeywords(listed[field], (keyword) => !keywords.includes(keyword)) };
  };
  return Array.isArray(request.tools) ? { ...request, tools: request.tools.map(plain) } : request;
}

/** The very same request where `change` finds nothing to change. */
export function changedJson(
  outgoing: Outgoing,
  spec: HookSpec,
  change: (request: JsonObject) => JsonObject,
): Outgoing {
  const { request, text } = outgoing;
  if (request === undefined || JSON.stringify(change(request)) === JSON.stringify(request)) return outgoing;
  return changedBy(spec, outgoing, rewriteJson(text, change));
}

function rewrite(request: JsonObject, api: Api, spec: Rewrite): JsonObject {
  const { tools, messages } = request;
  switch (spec.hook) {
    case 'system-as-user':
      return systemAsUser(request, api);
    case 'drop-keywords':
      return withoutKeywords(request, spec.keywords, spec.tool);
    case 'drop-tools':
      return Array.isArray(tools)
        ? { ...request, tools: tools.filter((tool) => !spec.tools.includes(toolLabel(tool))) }
        : request;
    case 'drop-fields':
      return Object.fromEntries(Object.entries(request).filter(([name]) => !spec.fields.includes(name)));
    default:
      return api.toChat === undefined && Array.isArray(messages) && messages.every(isObject)
        ? { ...request, messages: OF_CHAT_MESSAGES[spec.hook](messages) }
        : request;
  }
}

export function rewritten(outgoing: Outgoing, spec: Rewrite): Outgoing {
  return changedJson(outgoing, spec, (request) => rewrite(request, outgoing.api, spec));
}
