/** A reply of `/v1/responses`, as llama-server gives it. */
import { asArray, asCount, asObject, asString, type JsonObject } from '../../base/json';
import type { ClientCall, Delta } from '../message';
import {
  dataEvent,
  type EventRole,
  namedEvents,
  type ReplyWriter,
  SSE_TYPE,
  type WrittenReply,
} from '../writer';

type ProseKind = 'reasoning' | 'content';

const PART_OF_ITEM = new Map<unknown, ProseKind | 'call'>([
  ['reasoning', 'reasoning'],
  ['message', 'content'],
  ['function_call', 'call'],
]);

function callId(id: string): string {
  return id.startsWith('fc_') ? id : `fc_${id}`;
}

function callItem({ id, name, arguments: input }: ClientCall): JsonObject {
  return { type: 'function_call', status: 'completed', arguments: input, call_id: callId(id), name };
}

function textPart(text: string): JsonObject {
  return { type: 'output_text', annotations: [], logprobs: [], text };
}

export class ResponsesWriter implements ReplyWriter {
  readonly streamType = SSE_TYPE;
  private readonly suffix = crypto.randomUUID().replaceAll('-', '');
  responseId = `resp_${this.suffix}`;
  private readonly ids = { reasoning: `rs_${this.suffix}`, content: `msg_${this.suffix}` };
  /** The place in the output of each item that has begun: a part, or a call's number. */
  private readonly places = new Map<ProseKind | number, number>();
  private readonly done = new Set<ProseKind | 'call'>();
  private itemCount = 0;
  private begun?: 'by-server' | 'by-writer';
  /** The next event's number, where the server numbers its events and items. llama-server does not. */
  private sequence?: number;

  study({ type, item, output, response, object, id }: JsonObject): EventRole {
    this.responseId = asString(object === 'response' ? id : asObject(response)?.id) ?? this.responseId;
    const items = item === undefined ? asArray(output) : [item];
    if (!items.every((each) => PART_OF_ITEM.has(asObject(each)?.type))) return 'foreign';
    return asString(type)?.endsWith('.done') ? 'closes' : 'plain';
  }

  follow({ type, item, sequence_number }: JsonObject): string | undefined {
    const number = asCount(sequence_number);
    if (number !== undefined) this.sequence = number + 1;
    if (type === 'response.created' && this.begun === 'by-writer') return '';
    this.begun ??= 'by-server';
    const part = PART_OF_ITEM.get(asObject(item)?.type);
    if (part === undefined || part === 'call') return undefined;
    if (type === 'response.output_item.done') this.done.add(part);
    if (type !== 'response.output_item.added') return undefined;
    this.done.delete(part);
    this.places.set(part, this.itemCount++);
    this.ids[part] = asString(asObject(item)?.id) ?? this.ids[part];
    return undefined;
  }

  /** Codex takes no notice of comments. */
  keepAlive(): string {
    return this.opening() || this.events(undefined, this.progress('response.in_progress'));
  }

  opening(): string {
    if (this.begun) return '';
    this.begun = 'by-writer';
    return this.events(undefined, this.progress('response.created'), this.progress('response.in_progress'));
  }

  delta({ kind, text: delta, call }: Delta, { message }: WrittenReply): string {
    const { id = '', name = '' } = message.calls[call] ?? {};
    if (kind === 'call') return this.added(call, callItem({ id, name, arguments: '' }));
    if (kind === 'arguments')
      return this.events(call, {
        type: 'response.function_call_arguments.delta',
        delta,
        item_id: callId(id),
      });
    const item_id = this.ids[kind];
    const type = kind === 'reasoning' ? 'response.reasoning_text.delta' : 'response.output_text.delta';
    const partAdded = {
      type: 'response.content_part.added',
      item_id,
      part: { type: 'output_text', text: '' },
    };
    const opening = this.places.has(kind)
      ? ''
      : kind === 'reasoning'
        ? this.added(kind, this.reasoningItem([]))
        : this.added(kind, this.textItem([])) + this.events(kind, partAdded);
    return opening + this.events(kind, { type, delta, item_id });
  }

  closing(reply: WrittenReply): string {
    const { content: text } = reply.message;
    const item_id = this.ids.content;
    const textDone = [
      { type: 'response.output_text.done', item_id, text },
      { type: 'response.content_part.done', item_id, part: textPart(text) },
    ];
    const done = this.items(reply)
      .filter(([key]) => typeof key === 'number' || !this.done.has(key))
      .map(([key, item]) =>
        this.events(key, ...(key === 'content' ? textDone : []), { type: 'response.output_item.done', item }),
      );
    return (
      done.join('') + this.events(undefined, { type: 'response.completed', response: this.response(reply) })
    );
  }

  whole(reply: WrittenReply): JsonObject {
    const response = this.response(reply);
    const output = this.items(reply).map(([, item]) => ({ ...item, status: 'completed' }));
    return { ...response, completed_at: response.created_at, output };
  }

  error(error: JsonObject): string {
    return dataEvent({ error });
  }

  private progress(type: string): JsonObject {
    return { type, response: { id: this.responseId, object: 'response', status: 'in_progress' } };
  }

  private added(key: ProseKind | number, item: JsonObject): string {
    this.places.set(key, this.itemCount++);
    return this.events(key, { type: 'response.output_item.added', item: { ...item, status: 'in_progress' } });
  }

  /** `key` is the item that they are about. */
  private events(key: ProseKind | number | undefined, ...events: JsonObject[]): string {
    if (this.sequence === undefined) return namedEvents(...events);
    const first = this.sequence;
    this.sequence += events.length;
    const place = key !== undefined && { output_index: this.places.get(key), content_index: 0 };
    return namedEvents(...events.map((event, at) => ({ ...event, ...place, sequence_number: first + at })));
  }

  /** The server says `completed` even where a limit cut the reply. */
  private response(reply: WrittenReply): JsonObject {
    const { evaluated, cached = 0, generated } = reply.usage;
    const usage = {
      input_tokens: evaluated + cached,
      output_tokens: generated,
      total_tokens: evaluated + cached + generated,
      input_tokens_details: { cached_tokens: cached },
    };
    const created_at = Math.floor(Date.now() / 1000);
    return {
      id: this.responseId,
      object: 'response',
      created_at,
      status: 'completed',
      model: reply.model,
      output: this.items(reply).map(([, item]) => item),
      usage,
    };
  }

  private items({
    message: { reasoning, content, calls },
  }: WrittenReply): [ProseKind | number, JsonObject][] {
    const items = new Map<ProseKind | number, JsonObject>();
    if (reasoning) items.set('reasoning', this.reasoningItem([{ text: reasoning, type: 'reasoning_text' }]));
    if (content || this.places.has('content')) items.set('content', this.textItem([textPart(content)]));
    return [...items, ...calls.map(callItem).entries()];
  }

  private reasoningItem(content: JsonObject[]): JsonObject {
    return { id: this.ids.reasoning, summary: [], type: 'reasoning', content, encrypted_content: '' };
  }

  private textItem(content: JsonObject[]): JsonObject {
    return { type: 'message', status: 'completed', id: this.ids.content, content, role: 'assistant' };
  }
}
