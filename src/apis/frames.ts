/** Hands each frame to its API's reader. The shape decides, since a saved reply names no endpoint. */
import { asArray, asObject, asString, isObject, parseJson, type JsonObject } from '../base/json';
import type { FrameRecord } from '../trace/records';
import { readChatChunk, readChatWhole } from './chat';
import { isCompletionFrame, readCompletion } from './completion';
import { isMessagesFrame, readMessages } from './messages';
import type { Reply } from './reply';
import { isResponsesFrame, readResponses } from './responses';
import { readSpeed } from './server-facts';
import { readTextCompletion } from './text-completion';

type FrameReader = (reply: Reply, frame: JsonObject, time: number | null) => void;

function readError(reply: Reply, frame: JsonObject): void {
  const error = frame.error ?? frame;
  reply.errors.push(asString(error) ?? asString(asObject(error)?.message) ?? JSON.stringify(error));
}

function readerFor(frame: JsonObject): FrameReader | undefined {
  if ((frame.error !== undefined && frame.error !== null) || frame.type === 'error') return readError;
  if (Array.isArray(frame.choices)) {
    const choice = asObject(asArray(frame.choices)[0]);
    if (choice === undefined || isObject(choice.delta)) return readChatChunk;
    if (isObject(choice.message)) return readChatWhole;
    if (typeof choice.text === 'string') return readTextCompletion;
  }
  if (isCompletionFrame(frame)) return readCompletion;
  if (isMessagesFrame(frame)) return readMessages;
  return isResponsesFrame(frame) ? readResponses : undefined;
}

/** Whether this is a reply, or a part of one, in any API that can be read. */
export function isReplyFrame(json: unknown): boolean {
  return isObject(json) && readerFor(json) !== undefined;
}

export function frameText(frame: FrameRecord): string | undefined {
  if (frame.base64 === undefined) return frame.text;
  try {
    return new TextDecoder().decode(Uint8Array.from(atob(frame.base64), (byte) => byte.charCodeAt(0)));
  } catch {
    return undefined;
  }
}

/** False for a frame that means nothing in any API. */
export function readFrame(reply: Reply, frame: FrameRecord): boolean {
  const text = frame.json === undefined ? frameText(frame) : undefined;
  if (text?.trim() === '[DONE]') return true;
  const data = text === undefined ? frame.json : parseJson(text);
  // Several prompts or choices get a list of whole replies, of which the first is shown.
  const json = asArray(data)[0] ?? data;
  if (!isObject(json)) return false;
  const read = frame.event === 'error' ? readError : readerFor(json);
  if (read === undefined) return false;
  reply.started = true;
  reply.model = asString(json.model) || reply.model;
  readSpeed(reply, json);
  read(reply, json, frame.t ?? null);
  return true;
}
