/** Hands each frame to its API's reader. */
import { asArray, asObject, asString, isObject, parseJson, type JsonObject } from '../base/json';
import type { FrameRecord } from '../trace/records';
import type { FrameReader } from './api';
import { ownWords } from './error-kinds';
import { APIS } from './registry';
import type { Reply } from './reply';
import { readTimings } from './server-facts';
import { makeOfFrame, makeOfWords } from './server-make';

function readError(reply: Reply, frame: JsonObject): void {
  const error = frame.error ?? frame;
  const message = asString(error) ?? asString(asObject(error)?.message) ?? JSON.stringify(error);
  reply.errors.push(message);
  reply.make ??= makeOfWords(ownWords(message));
}

function readerFor(frame: JsonObject): FrameReader | undefined {
  if ((frame.error !== undefined && frame.error !== null) || frame.type === 'error') return readError;
  for (const api of APIS) {
    const read = api.readerFor(frame);
    if (read !== undefined) return read;
  }
  return undefined;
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

/** An event of the Messages or the Responses API wraps what a whole reply, or a chat chunk, has at its top. */
function responseIdOf(frame: JsonObject): string | null {
  return asString((asObject(frame.message) ?? asObject(frame.response))?.id ?? frame.id) || null;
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
  reply.make ??= makeOfFrame(json);
  reply.id ??= responseIdOf(json);
  readTimings(reply, json);
  read(reply, json, frame.t ?? null);
  return true;
}
