/** `/v1/messages`, Anthropic's API, streamed or whole. It carries text only. */
import { asArray, asCount, asObject, asString, isObject, type JsonObject } from '../../base/json';
import { quote } from '../../base/quote';
import type { Reply } from '../reply';

const EVENT = /^(message_(start|delta|stop)|content_block_(start|delta|stop)|ping)$/;
const FINISH_REASONS = new Map([
  ['tool_use', 'tool_calls'],
  ['max_tokens', 'length'],
]);

export function isMessagesFrame(frame: JsonObject): boolean {
  const type = asString(frame.type) ?? '';
  return EVENT.test(type) || (type === 'message' && Array.isArray(frame.content));
}

/** A block and a delta name their text alike. */
function readBlock(reply: Reply, index: number, block: JsonObject): void {
  reply.addText('reasoning', asString(block.thinking));
  reply.addText('content', asString(block.text));
  if (block.type === 'input_json_delta') reply.addToCall(index, { arguments: asString(block.partial_json) });
  if (block.type !== 'tool_use') return;
  // A streamed call opens with an empty `input`, which its deltas replace.
  const input = reply.streamed ? undefined : JSON.stringify(block.input ?? {});
  reply.addToCall(index, { id: asString(block.id), name: asString(block.name), arguments: input });
}

function finish(reply: Reply, stopReason: unknown, usage: unknown): void {
  reply.message.finishReason = FINISH_REASONS.get(asString(stopReason) ?? '') ?? 'stop';
  const count = asCount(asObject(usage)?.output_tokens);
  if (count !== undefined) reply.sink.total(count);
}

const DELTAS_OF_BLOCK = new Map<unknown, readonly unknown[]>([
  ['text', ['text_delta', 'citations_delta']],
  ['thinking', ['thinking_delta', 'signature_delta']],
  ['tool_use', ['input_json_delta']],
]);
const STOPPED = Symbol('stopped');
/** The type of each block so far. A paste that starts in mid-stream has no entry, and is not checked. */
const blocksOf = new WeakMap<Reply, Map<number, unknown>>();

/** Anthropic's clients throw on a delta that does not fit its block. */
function checkEvent(reply: Reply, event: unknown, index: number, { type }: JsonObject): void {
  if (event === 'message_start' || (event === 'content_block_start' && !blocksOf.has(reply)))
    blocksOf.set(reply, new Map());
  const blocks = blocksOf.get(reply);
  if (blocks === undefined) return;
  const block = blocks.get(index);
  const breach = (message: string): void => reply.breach(message, reply.callOf(index) ?? null);
  if (event === 'content_block_start') {
    if (blocks.has(index)) breach('Two content blocks share one index, so clients lose one or join them');
    blocks.set(index, type);
  } else if (event === 'content_block_stop') blocks.set(index, STOPPED);
  else if (event !== 'content_block_delta') return;
  else if (!blocks.has(index)) breach('A delta comes for a content block that has not started');
  else if (block === STOPPED) breach('A delta comes for a content block that has stopped');
  else if (DELTAS_OF_BLOCK.get(block)?.includes(type) === false)
    breach(`A ${quote(String(type))} is sent to a ${quote(String(block))} block, which clients reject`);
}

export function readMessages(reply: Reply, frame: JsonObject): void {
  if (frame.type === 'message') {
    asArray(frame.content)
      .filter(isObject)
      .forEach((block, index) => readBlock(reply, index, block));
    finish(reply, frame.stop_reason, frame.usage);
    return;
  }
  reply.streamed = true;
  reply.model = asString(asObject(frame.message)?.model) || reply.model;
  const part = asObject(frame.content_block ?? frame.delta) ?? {};
  checkEvent(reply, frame.type, asCount(frame.index) ?? 0, part);
  if (frame.type === 'message_delta') finish(reply, part.stop_reason, frame.usage);
  else readBlock(reply, asCount(frame.index) ?? 0, part);
}
