/** A reply of `/v1/chat/completions`. */
import { asArray, asObject, isObject, type JsonObject } from '../base/json';
import { chatCall } from './chat-call';
import type { Delta } from './message';
import {
  dataEvent,
  type EventRole,
  type ReplyWriter,
  SSE_COMMENT,
  SSE_TYPE,
  type WrittenReply,
} from './writer';

const FOREIGN_FIELDS = ['function_call', 'refusal', 'audio'];

export class ChatWriter implements ReplyWriter {
  readonly streamType = SSE_TYPE;
  private envelope: JsonObject = { created: Math.floor(Date.now() / 1000) };
  private timings?: unknown;
  private reasoningField = 'reasoning_content';
  private hasUsage: boolean;
  private begun = false;

  constructor({ stream_options }: JsonObject) {
    this.hasUsage = asObject(stream_options)?.include_usage === true;
  }

  study({ id, created, model, system_fingerprint, choices, usage, timings }: JsonObject): EventRole {
    if (id !== undefined) this.envelope = { id, created, model, system_fingerprint };
    this.hasUsage ||= isObject(usage);
    this.timings = timings ?? this.timings;
    const choice = asObject(asArray(choices)[0]);
    const part = asObject(choice?.delta ?? choice?.message) ?? {};
    if (typeof part.reasoning === 'string') this.reasoningField = 'reasoning';
    return FOREIGN_FIELDS.some((field) => part[field]) ? 'foreign' : 'plain';
  }

  follow({ id }: JsonObject): undefined {
    this.begun ||= id !== undefined;
    return undefined;
  }

  /** Some clients take the reply's ID from the first chunk, so that one is the server's if it can be. */
  keepAlive(urgent: boolean): string {
    return this.begun || urgent ? this.chunk({ id: '', model: '' }, {}) : SSE_COMMENT;
  }

  opening(reply: WrittenReply): string {
    return this.begun ? '' : this.chunk(reply, { role: 'assistant', content: null });
  }

  delta({ kind, text, call: index }: Delta, reply: WrittenReply): string {
    if (kind === 'reasoning') return this.chunk(reply, { [this.reasoningField]: text });
    if (kind === 'content') return this.chunk(reply, { content: text });
    const part =
      kind === 'call'
        ? chatCall(reply.message.calls[index]?.id, text, '')
        : { function: { arguments: text } };
    return this.chunk(reply, { tool_calls: [{ index, ...part }] });
  }

  closing(reply: WrittenReply): string {
    const usage = { ...this.frame(reply, 'chat.completion.chunk', []), ...this.counts(reply) };
    const finish = this.chunk(reply, {}, reply.message.finishReason);
    return `${finish}${this.hasUsage ? dataEvent(usage) : ''}data: [DONE]\n\n`;
  }

  whole(reply: WrittenReply): JsonObject {
    const { reasoning, content, calls, finishReason } = reply.message;
    const message = {
      ...{ role: 'assistant', content, [this.reasoningField]: reasoning || undefined },
      ...(calls.length > 0 && {
        tool_calls: calls.map((call) => chatCall(call.id, call.name, call.arguments)),
      }),
    };
    const choices = [{ index: 0, message, finish_reason: finishReason }];
    return { ...this.frame(reply, 'chat.completion', choices), ...this.counts(reply) };
  }

  error(error: JsonObject): string {
    return dataEvent({ error });
  }

  private counts({ usage: { evaluated, cached, generated } }: WrittenReply): JsonObject {
    const prompt = evaluated + (cached ?? 0);
    const usage = { prompt_tokens: prompt, completion_tokens: generated, total_tokens: prompt + generated };
    const details = cached !== undefined && { prompt_tokens_details: { cached_tokens: cached } };
    return { usage: { ...usage, ...details }, timings: this.timings };
  }

  private frame(
    { id, model }: Pick<WrittenReply, 'id' | 'model'>,
    object: string,
    choices: JsonObject[],
  ): JsonObject {
    return { id, model, ...this.envelope, object, choices };
  }

  private chunk(
    reply: Pick<WrittenReply, 'id' | 'model'>,
    delta: JsonObject,
    finish: string | null = null,
  ): string {
    return dataEvent(
      this.frame(reply, 'chat.completion.chunk', [{ index: 0, delta, finish_reason: finish }]),
    );
  }
}
