/** The tools and the conversation of a request, whatever its API. */
import type { JsonObject } from '../base/json';
import type { Message, Tool } from './api';
import { apiFor } from './registry';
import { withNativeCalls, writesCallsAsText } from './text-calls';
import { carriedList, type ConversationThread, threadOf } from './threads';

export type { Tool };

export type Utterance =
  | { kind: 'text'; role: string; text: string }
  | { kind: 'call'; id: string; name: string; text: string }
  | { kind: 'result'; id: string; text: string; failed: boolean | null };

export interface ParsedRequest {
  /** `null` where the request is not known, or offers none. */
  tools: ReadonlyMap<string, Tool> | null;
  /** As they were sent. Other requests of the thread share them, so none may be changed. */
  messages: readonly Message[];
  /** The agent offers no tools, and reads calls from the reply's text itself. */
  callsAsText: boolean;
  /** As the agent means them: calls and results that were sent as text are calls and results. */
  dialogue: readonly Message[];
  /** The dialogue's texts, calls and results in one row, for searching. */
  conversation: readonly Utterance[];
  thread: ConversationThread;
}

function utterancesOf({ role, text, calls, callId, failed }: Message): Utterance[] {
  if (role === 'tool') return [{ kind: 'result', id: callId, text, failed }];
  return [
    { kind: 'text', role, text },
    ...calls.map(({ id, name, arguments: text }): Utterance => ({ kind: 'call', id, name, text })),
  ];
}

const dialogueOf = carriedList(withNativeCalls);
const conversationOf = carriedList(utterancesOf);

function parse(body: JsonObject): ParsedRequest {
  const { tools, messages: read } = apiFor(body).readRequest(body);
  const thread = threadOf(read);
  const { messages } = thread;
  const callsAsText = tools.length === 0 && writesCallsAsText(messages);
  const dialogue = callsAsText ? dialogueOf(thread, messages) : messages;
  return {
    ...{ thread, messages, callsAsText, dialogue },
    tools: tools.length > 0 ? new Map(tools.map((tool) => [tool.name, tool])) : null,
    conversation: conversationOf(thread, dialogue),
  };
}

const parsed = new WeakMap<JsonObject, ParsedRequest>();
const UNKNOWN: ParsedRequest = {
  ...{ tools: null, messages: [], callsAsText: false, dialogue: [], conversation: [] },
  thread: { messages: [], characters: 0 },
};

export function parseRequest(body: JsonObject | undefined): ParsedRequest {
  if (body === undefined) return UNKNOWN;
  const request = parsed.get(body) ?? parse(body);
  parsed.set(body, request);
  return request;
}
