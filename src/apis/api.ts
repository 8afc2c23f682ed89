/** What Tokenscope needs to know of an API, and the one form in which it reads the requests of all. */
import { asArray, asObject, asString, isObject, type JsonObject } from '../base/json';
import type { ClientCall } from './message';
import type { Reply } from './reply';
import { readToolResult } from './tool-result';
import type { ReplyWriter } from './writer';

export interface Tool {
  name: string;
  description: string;
  schema: JsonObject | undefined;
  /** The group in which the request offers it. */
  namespace?: string;
}

export interface Message {
  /** `system`, `user`, `assistant`, `tool`, or whatever else the client wrote. */
  role: string;
  text: string;
  reasoning: string;
  calls: ClientCall[];
  /** For a `tool` message: the ID of the call that it answers. */
  callId: string;
  /** For a `tool` message: whether the call failed; `null` where the agent does not say. */
  failed: boolean | null;
  /** It has a part that is not text, such as an image. */
  hasMedia: boolean;
}

export interface RequestContent {
  tools: readonly Tool[];
  /** The system prompt comes first, and each tool result is a message of its own. */
  messages: readonly Message[];
}

export type FrameReader = (reply: Reply, frame: JsonObject, time: number | null) => void;

export interface Api {
  id:
    'chat' | 'text-completion' | 'completion' | 'messages' | 'responses' | 'ollama-chat' | 'ollama-generate';
  /** The first is the one that Tokenscope itself uses. */
  paths: readonly [string, ...string[]];
  /** Its requests hold a prompt, and its replies the model's own text, with no template or parser between. */
  raw: boolean;
  /** For a saved request, which names no route. */
  isRequest(body: JsonObject): boolean;
  readRequest(body: JsonObject): RequestContent;
  /** The chat request that llama-server makes of one of these. Absent for chat itself and the raw APIs. */
  toChat?: (body: JsonObject) => JsonObject;
  /** With `toChat`: what in a request the chat route cannot answer faithfully, as a noun; nothing if it can. */
  obstacle?: (body: JsonObject) => string | undefined;
  /** Absent for the raw APIs, as is `history`. */
  writer?: (request: JsonObject) => ReplyWriter;
  /** The request's list of messages, and how one is written in it. */
  history?: { field: 'messages' | 'input'; write(message: Message): JsonObject[] };
  /** Nothing for a frame of another API. The shape decides, since a saved reply names no route. */
  readerFor(frame: JsonObject): FrameReader | undefined;
  /** Whether this event's data ends a stream, so that an agent that hangs up now has missed nothing. */
  isLastEvent(data: string): boolean;
}

export function message(role: string, fields: Partial<Message>): Message {
  return { role, text: '', reasoning: '', calls: [], callId: '', failed: null, hasMedia: false, ...fields };
}

/** `flag` is the agent's mark of a failure, where the API has one. */
export function resultMessage(id: unknown, content: unknown, flag?: unknown): Message {
  const { text, hasMedia } = readContent(content);
  return message('tool', {
    text,
    hasMedia,
    callId: asString(id) ?? '',
    failed: readToolResult(text, flag).failed,
  });
}

/** Content is a string or a list of parts in every API. */
export function readContent(content: unknown): Pick<Message, 'text' | 'hasMedia'> {
  if (typeof content === 'string') return { text: content, hasMedia: false };
  const texts = asArray(content).map((part) => asString(part) ?? asString(asObject(part)?.text));
  return { text: texts.filter((text) => text !== undefined).join('\n'), hasMedia: texts.includes(undefined) };
}

/** As llama-server joins a list of parts when it converts a request: with nothing between them. */
export function joinParts(parts: unknown, key = 'text'): string {
  const texts = asArray(parts).map((part) => asString(asObject(part)?.[key]) ?? '');
  return asString(parts) ?? texts.join('');
}

export function systemMessages(content: unknown): Message[] {
  const { text } = readContent(content);
  return text === '' ? [] : [message('system', { text })];
}

/** `input` is JSON text, or the value itself. */
export function readCall(id: unknown, name: unknown, input: unknown): ClientCall {
  const text = asString(input) ?? JSON.stringify(input ?? {});
  return { id: asString(id) ?? '', name: asString(name) ?? '', arguments: text };
}

function readTool(listed: JsonObject): Tool[] {
  const tool = asObject(listed.function) ?? listed;
  const name = asString(tool.name);
  const schema = asObject(tool.parameters ?? tool.input_schema);
  return name === undefined ? [] : [{ name, description: asString(tool.description) ?? '', schema }];
}

function readNamespace({ name, tools }: JsonObject): Tool[] {
  const members = asArray(tools).filter(isObject).flatMap(readTool);
  return members.map((tool) => ({ ...tool, namespace: asString(name) ?? '' }));
}

/** Users mix the APIs' spellings of a tool in the files that they put together, so all are read everywhere. */
export function readTools(tools: unknown): Tool[] {
  const all = asArray(tools)
    .filter(isObject)
    .flatMap((listed) => (listed.type === 'namespace' ? readNamespace(listed) : readTool(listed)));
  const last = new Map(all.map((tool) => [tool.name, tool]));
  const shared = new Set(
    all.filter((tool) => tool.namespace !== last.get(tool.name)?.namespace).map(({ name }) => name),
  );
  // A call is looked up by its name alone, which does not say whose schema holds where two groups share it.
  return all.map((tool) => (shared.has(tool.name) ? { ...tool, schema: undefined } : tool));
}
