/** `/v1/responses`, streamed or whole. It carries text only. */
import { asArray, asCount, asObject, asString, isObject, type JsonObject } from '../../base/json';
import type { Reply } from '../reply';

export function isResponsesFrame(frame: JsonObject): boolean {
  return frame.object === 'response' || (asString(frame.type)?.startsWith('response.') ?? false);
}

/** For each reply, the call that each item's ID stands for. */
const itemsOf = new WeakMap<Reply, Map<unknown, number>>();

function readItem(reply: Reply, item: JsonObject): void {
  if (item.type === 'function_call') {
    const items = itemsOf.get(reply) ?? new Map<unknown, number>();
    itemsOf.set(reply, items.set(item.id, reply.message.calls.length));
    reply.addToCall(reply.message.calls.length, {
      id: asString(item.call_id),
      name: asString(item.name),
      arguments: asString(item.arguments),
    });
    return;
  }
  const parts = asArray(item.content).length > 0 ? item.content : item.summary;
  for (const part of asArray(parts)) {
    reply.addText(item.type === 'reasoning' ? 'reasoning' : 'content', asString(asObject(part)?.text));
  }
}

/** A delta names its item. Older builds give a call's item no ID, and name it by its `call_id`. */
function addArguments(reply: Reply, frame: JsonObject): void {
  const { calls } = reply.message;
  const named = asString(frame.item_id) ?? '';
  const byCallId = calls.findLastIndex(({ id }) => id === named);
  const index = itemsOf.get(reply)?.get(named) ?? (byCallId >= 0 ? byCallId : Math.max(calls.length - 1, 0));
  reply.addToCall(index, { arguments: asString(frame.delta) });
}

function finish(reply: Reply, response: JsonObject): void {
  if (reply.deltas.length === 0) {
    for (const item of asArray(response.output).filter(isObject)) readItem(reply, item);
  }
  reply.model = asString(response.model) || reply.model;
  const count = asCount(asObject(response.usage)?.output_tokens);
  // llama-server says `completed` even where the limit cut the reply.
  const limit = asCount(reply.sink.request()?.max_output_tokens) || Infinity;
  const cut = response.status === 'incomplete' || (count ?? 0) >= limit;
  reply.message.finishReason = cut ? 'length' : reply.message.calls.length > 0 ? 'tool_calls' : 'stop';
  if (count !== undefined) reply.sink.total(count);
}

export function readResponses(reply: Reply, frame: JsonObject): void {
  if (frame.object === 'response') {
    finish(reply, frame);
    return;
  }
  reply.streamed = true;
  const response = asObject(frame.response) ?? {};
  switch (frame.type) {
    case 'response.output_item.added':
      readItem(reply, asObject(frame.item) ?? {});
      break;
    case 'response.reasoning_text.delta':
    case 'response.reasoning_summary_text.delta':
      reply.addText('reasoning', asString(frame.delta));
      break;
    case 'response.output_text.delta':
      reply.addText('content', asString(frame.delta));
      break;
    case 'response.function_call_arguments.delta':
      addArguments(reply, frame);
      break;
    case 'response.failed':
      reply.errors.push(asString(asObject(response.error)?.message) ?? 'The response failed.');
      break;
    case 'response.completed':
    case 'response.incomplete':
      finish(reply, response);
      break;
  }
}
