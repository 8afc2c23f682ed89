import type { JsonObject } from '../base/json';

/** A call as it stands in a chat reply, and in the history of a chat request. */
export function chatCall(id: unknown, name: unknown, input: unknown): JsonObject {
  return { id, type: 'function', function: { name, arguments: input } };
}
