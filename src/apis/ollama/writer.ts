/** A reply of Ollama's `/api/chat`, which sends each call whole. */
import { asString, type JsonObject, parseJson } from '../../base/json';
import type { ClientCall, Delta } from '../message';
import type { EventRole, ReplyWriter, WrittenReply } from '../writer';

export function ollamaCall({ id, name, arguments: text }: ClientCall, index: number): JsonObject {
  return { id: id || undefined, function: { index, name, arguments: parseJson(text) ?? {} } };
}

const line = (frame: JsonObject): string => `${JSON.stringify(frame)}\n`;

export class OllamaWriter implements ReplyWriter {
  readonly streamType = 'application/x-ndjson';
  /** With the durations of the server's own last frame. */
  private last: JsonObject = {};

  constructor(private readonly request: JsonObject) {}

  study(frame: JsonObject): EventRole {
    if (frame.done === true) this.last = { ...frame, logprobs: undefined };
    // Some builds of llama-server answer on this route in OpenAI's form.
    return frame.choices === undefined ? 'plain' : 'foreign';
  }

  follow(): undefined {
    return undefined;
  }

  keepAlive(): string {
    return line(this.frame({}));
  }

  opening(): string {
    return '';
  }

  delta({ kind, text, call: index }: Delta, { message }: WrittenReply): string {
    const call = message.calls[index];
    if (call) return kind === 'call' ? line(this.frame({ tool_calls: [ollamaCall(call, index)] })) : '';
    return line(this.frame(kind === 'reasoning' ? { thinking: text } : { content: text }));
  }

  closing(reply: WrittenReply): string {
    return line(this.lastFrame(reply, {}));
  }

  whole(reply: WrittenReply): JsonObject {
    const { reasoning, content, calls } = reply.message;
    const tool_calls = calls.length > 0 ? calls.map(ollamaCall) : undefined;
    return this.lastFrame(reply, { content, thinking: reasoning || undefined, tool_calls });
  }

  error(error: JsonObject): string {
    return line({ error: asString(error.message) ?? JSON.stringify(error) });
  }

  private frame(parts: JsonObject): JsonObject {
    const message = { role: 'assistant', content: '', ...parts };
    return { model: this.request.model, created_at: new Date().toISOString(), message, done: false };
  }

  private lastFrame({ message, usage }: WrittenReply, parts: JsonObject): JsonObject {
    const ending = { done: true, done_reason: message.finishReason === 'length' ? 'length' : 'stop' };
    const counts = { prompt_eval_count: usage.evaluated + (usage.cached ?? 0), eval_count: usage.generated };
    return { ...this.last, ...this.frame(parts), ...ending, ...counts };
  }
}
