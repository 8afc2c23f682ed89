import { asArray, asObject, asString, parseJson, type JsonObject } from '../base/json';
import type { RequestRecord } from '../trace/records';

function isAnthropic({ system, stop_sequences, tools, messages }: JsonObject): boolean {
  const blocks = asArray(messages).flatMap((message) => asArray(asObject(message)?.content));
  return (
    system !== undefined ||
    stop_sequences !== undefined ||
    asArray(tools).some((tool) => asObject(tool)?.input_schema !== undefined) ||
    blocks.some((block) => ['tool_use', 'tool_result'].includes(asString(asObject(block)?.type) ?? ''))
  );
}

/** The route that a request was written for. A prompt goes to the raw route that has IDs on every build. */
export function requestPath(request: JsonObject): string {
  if (request.messages !== undefined) return isAnthropic(request) ? '/v1/messages' : '/v1/chat/completions';
  if (request.prompt !== undefined) return '/v1/completions';
  return request.input === undefined ? '/v1/chat/completions' : '/v1/responses';
}

/** The turns of a conversation share their history through these. Parsing each would take quadratic memory. */
const parsedBodies = new WeakMap<RequestRecord, unknown>();

/** The record of a saved request, which names no route. `parsed` is what `body` means. */
export function requestRecord(body: string, parsed: unknown = parseJson(body)): RequestRecord {
  const record: RequestRecord = { type: 'request', path: requestPath(asObject(parsed) ?? {}), body };
  parsedBodies.set(record, parsed);
  return record;
}

export function parsedBody(record: RequestRecord): JsonObject | undefined {
  return asObject(parsedBodies.get(record) ?? parseJson(record.body));
}

export function hasMedia(body: JsonObject): boolean {
  const parts = asArray(body.messages).flatMap((message) => asArray(asObject(message)?.content));
  return (
    parts.some((part) => asObject(part)?.type !== 'text') ||
    asObject(body.prompt) !== undefined ||
    body.image_data !== undefined
  );
}
