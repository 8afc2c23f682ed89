/** Hands each frame to its API's reader. The shape decides, since a saved reply names no endpoint. */
import { asArray, asObject, asString, isObject, parseJson, type JsonObject } from '../trace/json';
import type { FrameRecord } from '../trace/records';
import { readChatChunk, readChatWhole } from './chat';
import type { Reply } from './reply';
import { readSpeed } from './server-facts';

type FrameReader = (reply: Reply, frame: JsonObject, time: number | null) => void;

function readError(reply: Reply, frame: JsonObject): void {
  reply.errors.push(
    asString(frame.error) ?? asString(asObject(frame.error)?.message) ?? JSON.stringify(frame.error),
  );
}

function readerFor(frame: JsonObject): FrameReader | undefined {
  if (frame.error !== undefined && frame.error !== null) return readError;
  if (Array.isArray(frame.choices)) {
    const choice = asObject(asArray(frame.choices)[0]);
    if (choice === undefined || isObject(choice.delta)) return readChatChunk;
    if (isObject(choice.message)) return readChatWhole;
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

/** False for a frame that means nothing in any API. */
export function readFrame(reply: Reply, frame: FrameRecord): boolean {
  const text = frame.json === undefined ? frameText(frame) : undefined;
  if (text?.trim() === '[DONE]') return true;
  const json = text === undefined ? frame.json : parseJson(text);
  if (!isObject(json)) return false;
  const read = readerFor(json);
  if (read === undefined) return false;
  reply.started = true;
  reply.model = asString(json.model) || reply.model;
  readSpeed(reply, json);
  read(reply, json, frame.t ?? null);
  return true;
}
