/** A chat reply as llama-server would have given it on `/v1/messages`. */
import { asArray, asObject, type JsonObject, parseJson } from '../../base/json';
import type { ChatReply, ReplyWriter, Translation } from '../from-chat';
import type { ClientMessage, Delta } from '../message';

const BLOCKS: readonly unknown[] = ['text', 'thinking', 'redacted_thinking', 'tool_use', 'tool_result'];

function obstacle({ messages, stop_sequences }: JsonObject): string | undefined {
  if (!Array.isArray(messages)) return 'no list of messages';
  // The chat route does not say which of them ended a reply, or whether one did.
  if (asArray(stop_sequences).length > 0) return 'stop sequences';
  for (const message of asArray(messages)) {
    const content = asObject(message)?.content;
    if (typeof content !== 'string' && !Array.isArray(content)) return 'a message with no content';
    if (!asArray(content).every((block) => BLOCKS.includes(asObject(block)?.type)))
      return 'a block that is not text';
  }
  return undefined;
}

function stopReason({ finishReason }: ClientMessage): string {
  return finishReason === 'length' ? 'max_tokens' : finishReason === 'tool_calls' ? 'tool_use' : 'end_turn';
}

function envelope({ id, model, usage }: ChatReply, fields: JsonObject, generated: number): JsonObject {
  return {
    ...{ id, type: 'message', role: 'assistant', content: [], model, stop_reason: null, stop_sequence: null },
    ...fields,
    usage: { cache_read_input_tokens: usage.cached, input_tokens: usage.evaluated, output_tokens: generated },
  };
}

class MessagesWriter implements ReplyWriter {
  /** The index of each block that has begun: `reasoning`, `content`, or a call's number. */
  private readonly blocks = new Map<string | number, number>();

  opening(reply: ChatReply): JsonObject[] {
    return [{ type: 'message_start', message: envelope(reply, {}, 0) }];
  }

  delta({ kind, text, call }: Delta, { message }: ChatReply): JsonObject[] {
    switch (kind) {
      case 'reasoning':
        return this.inBlock(
          kind,
          { type: 'thinking', thinking: '' },
          { type: 'thinking_delta', thinking: text },
        );
      case 'content':
        return this.inBlock(kind, { type: 'text', text: '' }, { type: 'text_delta', text });
      case 'call':
        return this.inBlock(call, { type: 'tool_use', id: message.calls[call]?.id, name: text });
      case 'arguments':
        return this.inBlock(call, {}, { type: 'input_json_delta', partial_json: text });
    }
  }

  closing({ message, usage }: ChatReply): JsonObject[] {
    const stops = [...this.blocks].flatMap(([key, index]) => [
      ...(key === 'reasoning' ? this.inBlock(key, {}, { type: 'signature_delta', signature: '' }) : []),
      { type: 'content_block_stop', index },
    ]);
    const delta = { stop_reason: stopReason(message), stop_sequence: null };
    return [
      ...stops,
      { type: 'message_delta', delta, usage: { output_tokens: usage.generated } },
      { type: 'message_stop' },
    ];
  }

  whole(reply: ChatReply): JsonObject {
    const { reasoning, content: text, calls } = reply.message;
    const content = [
      ...(reasoning ? [{ type: 'thinking', thinking: reasoning, signature: '' }] : []),
      ...(text ? [{ type: 'text', text }] : []),
      ...calls.map(({ id, name, arguments: json }) => ({
        type: 'tool_use',
        id,
        name,
        input: parseJson(json) ?? {},
      })),
    ];
    return envelope(reply, { content, stop_reason: stopReason(reply.message) }, reply.usage.generated);
  }

  error(error: JsonObject): string {
    return `event: error\ndata: ${JSON.stringify(error)}\n\n`;
  }

  private inBlock(key: string | number, block: JsonObject, delta?: JsonObject): JsonObject[] {
    const isNew = !this.blocks.has(key);
    const index = this.blocks.get(key) ?? this.blocks.size;
    this.blocks.set(key, index);
    return [
      ...(isNew ? [{ type: 'content_block_start', index, content_block: block }] : []),
      ...(delta ? [{ type: 'content_block_delta', index, delta }] : []),
    ];
  }
}

export const MESSAGES_FROM_CHAT: Translation = { obstacle, writer: () => new MessagesWriter() };
