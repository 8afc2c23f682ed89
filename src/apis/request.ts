import { asArray, asNumber, asObject, type JsonObject, parseJson } from '../base/json';
import type { RequestRecord } from '../trace/records';
import { parseRequest } from './conversation';
import { apiFor } from './registry';

/** The turns of a conversation share their history through these. Parsing each would take quadratic memory. */
const parsedBodies = new WeakMap<RequestRecord, unknown>();

/** The record of a saved request, which names no route. `parsed` is what `body` means. */
export function requestRecord(body: string, parsed: unknown = parseJson(body)): RequestRecord {
  const [path] = apiFor(asObject(parsed) ?? {}).paths;
  const record: RequestRecord = { type: 'request', path, body };
  parsedBodies.set(record, parsed);
  return record;
}

export function parsedBody(record: RequestRecord): JsonObject | undefined {
  return asObject(parsedBodies.get(record) ?? parseJson(record.body));
}

export function hasMedia(body: JsonObject): boolean {
  return parseRequest(body).messages.some((message) => message.hasMedia);
}

/** Several choices, or a list of prompts. A list that holds a token ID is one prompt. */
export function asksForSeveral({ n, n_cmpl, prompt }: JsonObject): boolean {
  const prompts = asArray(prompt);
  return (
    [n, n_cmpl].some((count) => (asNumber(count) ?? 1) > 1) ||
    (prompts.length > 1 && !prompts.some((part) => typeof part === 'number'))
  );
}
