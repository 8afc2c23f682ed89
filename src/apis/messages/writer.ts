/** A reply of `/v1/messages`, as llama-server gives it. */
import { asArray, asCount, asObject, type JsonObject, parseJson } from '../../base/json';
import type { ClientCall, ClientMessage, Delta } from '../message';
import {
  dataEvent,
  type EventRole,
  namedEvents,
  type ReplyWriter,
  SSE_TYPE,
  type WrittenReply,
} from '../writer';

const PART_OF_BLOCK = new Map<unknown, string>([
  ['thinking', 'reasoning'],
  ['text', 'content'],
  ['tool_use', 'call'],
]);
const UNKNOWN_REPLY = { id: '', model: '', usage: { evaluated: 0, generated: 0 } };

export function callBlock({ id, name, arguments: json }: ClientCall): JsonObject {
  return { type: 'tool_use', id, name, input: parseJson(json) ?? {} };
}

function stopReason({ finishReason }: ClientMessage): string {
  return finishReason === 'length' ? 'max_tokens' : finishReason === 'tool_calls' ? 'tool_use' : 'end_turn';
}

function envelope(
  { id, model, usage }: Omit<WrittenReply, 'message'>,
  fields: JsonObject,
  generated: number,
): JsonObject {
  return {
    ...{ id, type: 'message', role: 'assistant', content: [], model, stop_reason: null, stop_sequence: null },
    ...fields,
    usage: { cache_read_input_tokens: usage.cached, input_tokens: usage.evaluated, output_tokens: generated },
  };
}

export class MessagesWriter implements ReplyWriter {
  readonly streamType = SSE_TYPE;
  /** The index of each block that has begun and not stopped: `reasoning`, `content`, or a call's number. */
  private readonly open = new Map<string | number, number>();
  private blockCount = 0;
  private begun = false;
  /** A keep-alive had to begin the stream, or a block, before the server did. */
  private early?: { begun: boolean; usage?: JsonObject; indices: Map<number, number>; spare?: number };

  study({ type, content_block, content }: JsonObject): EventRole {
    const blocks = content_block === undefined ? asArray(content) : [content_block];
    if (!blocks.every((block) => PART_OF_BLOCK.has(asObject(block)?.type))) return 'foreign';
    return type === 'content_block_stop' ? 'closes' : 'plain';
  }

  follow(frame: JsonObject): string | undefined {
    const moved = this.early && this.renumbered(frame, this.early);
    for (const { type, index, content_block } of moved ?? [frame]) {
      const at = asCount(index) ?? 0;
      if (type === 'message_start') this.begun = true;
      if (type === 'content_block_start') {
        this.open.set(PART_OF_BLOCK.get(asObject(content_block)?.type) ?? at, at);
        this.blockCount = Math.max(this.blockCount, at + 1);
      }
      if (type === 'content_block_stop')
        for (const [key, own] of this.open) if (own === at) this.open.delete(key);
    }
    return moved && namedEvents(...moved);
  }

  /** Pings hold Claude Code for ten minutes, and only a delta holds it for longer. */
  keepAlive(urgent: boolean): string {
    if (this.open.has('content')) return this.text('content', '');
    if (this.open.has('reasoning')) return this.text('reasoning', '');
    if (!urgent) return namedEvents({ type: 'ping' });
    this.early ??= { begun: !this.begun, indices: new Map() };
    this.early.spare = this.blockCount;
    return this.opening(UNKNOWN_REPLY) + this.text('content', '');
  }

  opening(reply: Omit<WrittenReply, 'message'>): string {
    if (this.begun) return '';
    this.begun = true;
    return namedEvents({ type: 'message_start', message: envelope(reply, {}, 0) });
  }

  delta({ kind, text, call }: Delta, { message }: WrittenReply): string {
    if (kind === 'call')
      return this.inBlock(call, { type: 'tool_use', id: message.calls[call]?.id, name: text });
    if (kind === 'arguments') return this.inBlock(call, {}, { type: 'input_json_delta', partial_json: text });
    return this.text(kind, text);
  }

  closing({ message, usage }: WrittenReply): string {
    const stops = [...this.open].map(
      ([key, index]) =>
        (key === 'reasoning' ? this.inBlock(key, {}, { type: 'signature_delta', signature: '' }) : '') +
        namedEvents({ type: 'content_block_stop', index }),
    );
    const delta = { stop_reason: stopReason(message), stop_sequence: null };
    const prompt = this.early?.begun && {
      cache_read_input_tokens: usage.cached,
      input_tokens: usage.evaluated,
    };
    const last = {
      type: 'message_delta',
      delta,
      usage: { ...(prompt || {}), output_tokens: usage.generated },
    };
    return stops.join('') + namedEvents(last, { type: 'message_stop' });
  }

  whole(reply: WrittenReply): JsonObject {
    const { reasoning, content: text, calls } = reply.message;
    const content = [
      ...(reasoning ? [{ type: 'thinking', thinking: reasoning, signature: '' }] : []),
      ...(text ? [{ type: 'text', text }] : []),
      ...calls.map(callBlock),
    ];
    return envelope(reply, { content, stop_reason: stopReason(reply.message) }, reply.usage.generated);
  }

  error(error: JsonObject): string {
    return `event: error\n${dataEvent(error)}`;
  }

  /** The server's events as they must be, now that the client has had a start or a block that the server never sent. */
  private renumbered(frame: JsonObject, early: NonNullable<typeof this.early>): JsonObject[] {
    const { type } = frame;
    if (type === 'message_start' && early.begun) {
      early.usage = asObject(asObject(frame.message)?.usage);
      return [];
    }
    const own = asCount(frame.index);
    const isStart = type === 'content_block_start';
    const { spare } = early;
    if (isStart || type === 'message_delta') early.spare = undefined;
    if (isStart && own !== undefined) {
      const takesSpare = spare !== undefined && asObject(frame.content_block)?.type === 'text';
      early.indices.set(own, takesSpare ? spare : this.blockCount);
      if (takesSpare) return [];
    }
    const stop = spare === early.spare ? [] : [{ type: 'content_block_stop', index: spare }];
    if (type === 'message_delta')
      return [...stop, { ...frame, usage: { ...early.usage, ...asObject(frame.usage) } }];
    return [...stop, own === undefined ? frame : { ...frame, index: early.indices.get(own) ?? own }];
  }

  private text(kind: 'reasoning' | 'content', text: string): string {
    return kind === 'reasoning'
      ? this.inBlock(kind, { type: 'thinking', thinking: '' }, { type: 'thinking_delta', thinking: text })
      : this.inBlock(kind, { type: 'text', text: '' }, { type: 'text_delta', text });
  }

  private inBlock(key: string | number, block: JsonObject, delta?: JsonObject): string {
    const isNew = !this.open.has(key);
    const index = this.open.get(key) ?? this.blockCount++;
    this.open.set(key, index);
    return namedEvents(
      ...(isNew ? [{ type: 'content_block_start', index, content_block: block }] : []),
      ...(delta ? [{ type: 'content_block_delta', index, delta }] : []),
    );
  }
}
