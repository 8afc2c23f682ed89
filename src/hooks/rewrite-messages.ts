/** Rewrites of a chat request's messages, for a template or a server that refuses them as they are. */
import { createHash } from 'node:crypto';
import { asArray, asObject, isObject, type JsonObject, parseJson } from '../base/json';

const PLAIN_ID = /^[a-z\d]{9}$/i;

function joinedContent(first: unknown, second: unknown): unknown {
  if (!first || !second) return first || second;
  if (typeof first === 'string' && typeof second === 'string') return `${first}\n\n${second}`;
  const parts = (content: unknown): readonly unknown[] =>
    typeof content === 'string' ? [{ type: 'text', text: content }] : asArray(content);
  return [...parts(first), ...parts(second)];
}

function joinMessages(messages: readonly JsonObject[]): JsonObject[] {
  const joined: JsonObject[] = [];
  for (const given of messages) {
    const last = joined.at(-1);
    const isOpening = joined.length <= 1 && (last?.role ?? 'system') === 'system';
    const sent = isOpening && given.role === 'developer' ? { ...given, role: 'system' } : given;
    const joins =
      last && last.role === sent.role && sent.role !== 'tool' && asArray(last.tool_calls).length === 0;
    if (joins)
      joined[joined.length - 1] = { ...last, ...sent, content: joinedContent(last.content, sent.content) };
    else joined.push(sent);
  }
  return joined;
}

function withCalls(message: JsonObject, change: (call: JsonObject) => JsonObject): JsonObject {
  const calls = message.tool_calls;
  return Array.isArray(calls) && calls.every(isObject)
    ? { ...message, tool_calls: calls.map(change) }
    : message;
}

function plainId(id: unknown): unknown {
  return typeof id !== 'string' || PLAIN_ID.test(id)
    ? id
    : createHash('sha256').update(id).digest('hex').slice(0, 9);
}

function plainCallIds(messages: readonly JsonObject[]): JsonObject[] {
  return messages.map((sent) => ({
    ...withCalls(sent, (call) => ({ ...call, id: plainId(call.id) })),
    tool_call_id: plainId(sent.tool_call_id),
  }));
}

/** The result that follows such a call already tells the model what was wrong with it. */
function emptyBrokenArguments(messages: readonly JsonObject[]): JsonObject[] {
  const emptied = (call: JsonObject): JsonObject => {
    const called = asObject(call.function);
    const isBroken = typeof called?.arguments === 'string' && !isObject(parseJson(called.arguments));
    return isBroken ? { ...call, function: { ...called, arguments: '{}' } } : call;
  };
  return messages.map((sent) => withCalls(sent, emptied));
}

export const OF_CHAT_MESSAGES = {
  'join-messages': joinMessages,
  'plain-call-ids': plainCallIds,
  'empty-broken-arguments': emptyBrokenArguments,
};
