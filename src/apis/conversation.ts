/** The tools and the conversation of a request, whatever its API. */
import type { JsonObject } from '../base/json';
import type { Message, Tool } from './api';
import { apiFor } from './registry';

export type { Tool };

export type Utterance =
  | { kind: 'text'; role: string; text: string }
  | { kind: 'call'; id: string; name: string; text: string }
  | { kind: 'result'; id: string; text: string; failed: boolean | null };

export interface ParsedRequest {
  /** `null` where the request is not known, or offers none. */
  tools: ReadonlyMap<string, Tool> | null;
  messages: readonly Message[];
  /** The messages' texts, calls and results in one row, for searching. */
  conversation: readonly Utterance[];
}

function utterancesOf({ role, text, calls, callId, failed }: Message): Utterance[] {
  if (role === 'tool') return [{ kind: 'result', id: callId, text, failed }];
  return [
    { kind: 'text', role, text },
    ...calls.map(({ id, name, arguments: text }): Utterance => ({ kind: 'call', id, name, text })),
  ];
}

function parse(body: JsonObject): ParsedRequest {
  const { tools, messages } = apiFor(body).readRequest(body);
  return {
    tools: tools.length > 0 ? new Map(tools.map((tool) => [tool.name, tool])) : null,
    messages,
    conversation: messages.flatMap(utterancesOf),
  };
}

const parsed = new WeakMap<JsonObject, ParsedRequest>();
const UNKNOWN: ParsedRequest = { tools: null, messages: [], conversation: [] };

export function parseRequest(body: JsonObject | undefined): ParsedRequest {
  if (body === undefined) return UNKNOWN;
  const request = parsed.get(body) ?? parse(body);
  parsed.set(body, request);
  return request;
}
