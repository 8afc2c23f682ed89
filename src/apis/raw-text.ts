/** What the two raw APIs share: their content is the model's own text, which no server has parsed. */
import { asString, isObject, type JsonObject } from '../base/json';
import { message, readTools, type RequestContent } from './api';
import { emitStreamed, emitWhole } from './logprobs';
import type { Reply, WireToken } from './reply';
import { readResult } from './server-facts';

export function addRawChunk(
  reply: Reply,
  text: string,
  tokens: WireToken[],
  count: number | undefined,
  time: number | null,
): void {
  reply.addText('content', text);
  if (tokens.length > 0) emitStreamed(reply, tokens, count, time);
  else if (text !== '') reply.sink.record({ type: 'text', text });
}

export function addRawWhole(reply: Reply, text: string, tokens: WireToken[], ids: readonly unknown[]): void {
  if (tokens.length > 0) emitWhole(reply, tokens, ids);
  reply.addText('content', text);
  if (text !== '') reply.sink.record({ type: 'text', text });
}

export function finishRaw(
  reply: Reply,
  finishReason: string,
  count: number | undefined,
  result: JsonObject | undefined,
): void {
  reply.message.finishReason = finishReason;
  if (count !== undefined) reply.sink.total(count);
  readResult(reply, result);
}

export function readRawRequest({ prompt, tools, image_data }: JsonObject): RequestContent {
  const hasMedia = isObject(prompt) || image_data !== undefined;
  return { tools: readTools(tools), messages: [message('user', { text: asString(prompt) ?? '', hasMedia })] };
}
