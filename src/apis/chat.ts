/** `/v1/chat/completions`, streamed or whole. */
import { asArray, asCount, asObject, asString, isObject, type JsonObject } from '../base/json';
import {
  type Api,
  type Message,
  message,
  readCall,
  readContent,
  readTools,
  resultMessage,
  systemMessages,
} from './api';
import { checkCallDelta, OBJECT_ARGUMENTS } from './call-deltas';
import { chatCall } from './chat-call';
import { ChatWriter } from './chat-writer';
import { isLoadingProgress } from './loading-progress';
import { emitStreamed, emitWhole, readEntries, UNKNOWN_TOKEN } from './logprobs';
import type { Reply } from './reply';
import { generatedCount, readResult } from './server-facts';
import { once } from './threads';

/** With `n` above 1, only the first choice is shown. */
export function firstChoice(frame: JsonObject): JsonObject | undefined {
  return asObject(asArray(frame.choices).find((choice) => isObject(choice) && !Number(choice.index)));
}

function argumentsText(value: unknown): string | undefined {
  return value === undefined || value === null ? undefined : (asString(value) ?? JSON.stringify(value));
}

function readMessage(reply: Reply, message: JsonObject): void {
  reply.addText('reasoning', asString(message.reasoning_content) ?? asString(message.reasoning));
  reply.addText('content', asString(message.content));
  asArray(message.tool_calls).forEach((value, position) => {
    const call = asObject(value);
    const target = asObject(call?.function);
    const id = asString(call?.id);
    const name = asString(target?.name);
    const open = reply.message.calls.length;
    const streamKey = asCount(call?.index) ?? (name ? open : Math.max(open - 1, 0));
    if (reply.streamed) checkCallDelta(reply, streamKey, call ?? {});
    else if (isObject(target?.arguments) && reply.statedFinish) reply.breach(OBJECT_ARGUMENTS, position);
    reply.addToCall(reply.streamed ? streamKey : position, {
      id,
      name,
      arguments: argumentsText(target?.arguments),
    });
  });
}

function readChatChunk(reply: Reply, frame: JsonObject, time: number | null): void {
  reply.streamed = true;
  if (isLoadingProgress(reply, frame)) return;
  const choice = firstChoice(frame);
  const count = generatedCount(frame);
  if (choice === undefined) {
    const isUsageChunk = asArray(frame.choices).length === 0 && reply.message.finishReason !== null;
    if (isUsageChunk && count !== undefined) reply.sink.total(count);
    if (isUsageChunk) readResult(reply, asObject(frame.__verbose));
    return;
  }
  const deltasBefore = reply.deltas.length;
  readMessage(reply, asObject(choice.delta) ?? {});
  if (reply.message.finishReason !== null && reply.deltas.length > deltasBefore)
    reply.breach('Deltas come after the finish reason, where many clients have stopped reading');
  const finishReason = asString(choice.finish_reason);
  const tokens = readEntries(reply, asObject(choice.logprobs)?.content);
  // A token that has timings and no entry: a speculative one, or probabilities were not asked for.
  const timed = frame.timings !== undefined && !finishReason && reply.deltas.length > deltasBefore;
  emitStreamed(reply, tokens.length === 0 && timed ? [UNKNOWN_TOKEN] : tokens, count, time);
  // b7423 puts it on the first of its last chunks, which is not always the finishing one.
  readResult(reply, asObject(frame.__verbose));
  if (!finishReason) return;
  reply.message.finishReason = finishReason;
  reply.statedFinish = true;
  if (count !== undefined) reply.sink.total(count);
}

function readChatWhole(reply: Reply, frame: JsonObject): void {
  const choice = firstChoice(frame) ?? {};
  const verbose = asObject(frame.__verbose);
  const tokens = readEntries(reply, asObject(choice.logprobs)?.content);
  if (tokens.length > 0) emitWhole(reply, tokens, asArray(verbose?.tokens));
  reply.statedFinish = typeof choice.finish_reason === 'string';
  readMessage(reply, asObject(choice.message) ?? {});
  reply.message.finishReason = asString(choice.finish_reason) ?? 'stop';
  const count = asArray(frame.choices).length === 1 ? generatedCount(frame) : undefined;
  if (count !== undefined) reply.sink.total(count);
  readResult(reply, verbose);
  const raw = asString(verbose?.content);
  if (raw) reply.sink.record({ type: 'text', text: raw });
}

export function readHistoryMessage(sent: JsonObject): Message {
  // The flag is no part of this API. A request that was rebuilt from an agent's history has it.
  if (sent.role === 'tool') return resultMessage(sent.tool_call_id, sent.content, sent.is_error);
  const calls = asArray(sent.tool_calls)
    .filter(isObject)
    .map(({ id, function: target }) => readCall(id, asObject(target)?.name, asObject(target)?.arguments));
  const { text, hasMedia } = readContent(sent.content);
  return message(asString(sent.role) ?? 'assistant', {
    text,
    hasMedia,
    reasoning: asString(sent.reasoning_content) ?? asString(sent.reasoning) ?? '',
    calls,
  });
}

/** The requests that are rebuilt from one history share their messages. */
const readOnce = once(readHistoryMessage);

function writeMessage({ role, text: content, calls, callId }: Message): JsonObject[] {
  const tool_calls =
    calls.length > 0 ? calls.map((call) => chatCall(call.id, call.name, call.arguments)) : undefined;
  return [{ role, content, tool_calls, tool_call_id: callId || undefined }];
}

export const CHAT: Api = {
  id: 'chat',
  paths: ['/v1/chat/completions', '/chat/completions'],
  raw: false,
  isRequest: (body) => body.messages !== undefined,
  readRequest: ({ tools, system, messages }) => ({
    tools: readTools(tools),
    // A saved conversation often keeps its system prompt beside the messages.
    messages: [...systemMessages(system), ...asArray(messages).filter(isObject).map(readOnce)],
  }),
  writer: (request) => new ChatWriter(request),
  history: { field: 'messages', write: writeMessage },
  readerFor({ choices }) {
    if (!Array.isArray(choices)) return undefined;
    const choice = asObject(asArray(choices)[0]);
    if (choice === undefined || isObject(choice.delta)) return readChatChunk;
    return isObject(choice.message) ? readChatWhole : undefined;
  },
  isLastEvent: (data) => data === '[DONE]',
};
