/** A chat reply as llama-server would have given it on `/v1/responses`. */
import { asArray, asObject, isObject, type JsonObject } from '../../base/json';
import type { ChatReply, ReplyWriter, Translation } from '../from-chat';
import type { ClientCall, Delta } from '../message';

function isText(content: unknown, ...types: unknown[]): boolean {
  const isTextPart = (part: unknown): boolean =>
    isObject(part) && types.includes(part.type) && typeof part.text === 'string';
  return typeof content === 'string' || (Array.isArray(content) && content.every(isTextPart));
}

/** The server refuses any other, and its own refusal is what the agent should get. */
function isPlainItem({
  type,
  role,
  content,
  output,
  call_id,
  name,
  summary,
  arguments: input,
}: JsonObject): boolean {
  if (role === 'user' || role === 'system' || role === 'developer') return isText(content, 'input_text');
  if (role === 'assistant') return type === 'message' && isText(content, 'input_text', 'output_text');
  if (type === 'function_call') return [call_id, name, input].every((field) => typeof field === 'string');
  if (type === 'function_call_output') return typeof call_id === 'string' && isText(output, 'input_text');
  return (
    type === 'reasoning' && Array.isArray(summary) && typeof asObject(asArray(content)[0])?.text === 'string'
  );
}

function obstacle({ input, tools, previous_response_id }: JsonObject): string | undefined {
  if (previous_response_id) return 'the ID of an earlier response';
  if (tools !== undefined && !Array.isArray(tools)) return 'tools that are no list';
  const isPlain =
    typeof input === 'string' ||
    (Array.isArray(input) && asArray(input).every((item) => isObject(item) && isPlainItem(item)));
  return isPlain ? undefined : 'an item that is not text, reasoning, a call or a result';
}

function callItem({ id, name, arguments: input }: ClientCall, status = 'completed'): JsonObject {
  return { type: 'function_call', status, arguments: input, call_id: `fc_${id}`, name };
}

function textPart(text: string): JsonObject {
  return { type: 'output_text', annotations: [], logprobs: [], text };
}

class ResponsesWriter implements ReplyWriter {
  private readonly suffix = crypto.randomUUID().replaceAll('-', '');
  private readonly ids = {
    response: `resp_${this.suffix}`,
    reasoning: `rs_${this.suffix}`,
    content: `msg_${this.suffix}`,
  };
  readonly responseId = this.ids.response;
  private readonly begun = new Set<string>();

  opening(): JsonObject[] {
    const response = { id: this.ids.response, object: 'response', status: 'in_progress' };
    return ['response.created', 'response.in_progress'].map((type) => ({ type, response }));
  }

  delta({ kind, text: delta, call }: Delta, { message }: ChatReply): JsonObject[] {
    const { id = '', name = '' } = message.calls[call] ?? {};
    const added = (item: JsonObject): JsonObject => ({
      type: 'response.output_item.added',
      item: { ...item, status: 'in_progress' },
    });
    if (kind === 'call') return [added(callItem({ id, name, arguments: '' }))];
    if (kind === 'arguments')
      return [{ type: 'response.function_call_arguments.delta', delta, item_id: `fc_${id}` }];
    const item_id = this.ids[kind];
    const opening =
      kind === 'reasoning'
        ? [added(this.reasoningItem([]))]
        : [
            added(this.textItem([])),
            { type: 'response.content_part.added', item_id, part: { type: 'output_text', text: '' } },
          ];
    const isNew = !this.begun.has(kind);
    this.begun.add(kind);
    const type = kind === 'reasoning' ? 'response.reasoning_text.delta' : 'response.output_text.delta';
    return [...(isNew ? opening : []), { type, delta, item_id }];
  }

  closing(reply: ChatReply): JsonObject[] {
    const { content: text } = reply.message;
    const item_id = this.ids.content;
    const textDone = [
      { type: 'response.output_text.done', item_id, text },
      { type: 'response.content_part.done', item_id, part: textPart(text) },
    ];
    const done = this.items(reply).flatMap((item) => [
      ...(item.type === 'message' ? textDone : []),
      { type: 'response.output_item.done', item },
    ]);
    return [...done, { type: 'response.completed', response: this.response(reply) }];
  }

  whole(reply: ChatReply): JsonObject {
    const response = this.response(reply);
    const output = this.items(reply).map((item) => ({ ...item, status: 'completed' }));
    return { ...response, completed_at: response.created_at, output };
  }

  error(error: JsonObject): string {
    return `data: ${JSON.stringify({ error })}\n\n`;
  }

  /** The server says `completed` even where a limit cut the reply. */
  private response(reply: ChatReply): JsonObject {
    const { evaluated, cached = 0, generated } = reply.usage;
    const usage = {
      input_tokens: evaluated + cached,
      output_tokens: generated,
      total_tokens: evaluated + cached + generated,
      input_tokens_details: { cached_tokens: cached },
    };
    const created_at = Math.floor(Date.now() / 1000);
    return {
      id: this.ids.response,
      object: 'response',
      created_at,
      status: 'completed',
      model: reply.model,
      output: this.items(reply),
      usage,
    };
  }

  private items({ message: { reasoning, content, calls } }: ChatReply): JsonObject[] {
    return [
      ...(reasoning ? [this.reasoningItem([{ text: reasoning, type: 'reasoning_text' }])] : []),
      ...(content ? [this.textItem([textPart(content)])] : []),
      ...calls.map((call) => callItem(call)),
    ];
  }

  private reasoningItem(content: JsonObject[]): JsonObject {
    return { id: this.ids.reasoning, summary: [], type: 'reasoning', content, encrypted_content: '' };
  }

  private textItem(content: JsonObject[]): JsonObject {
    return { type: 'message', status: 'completed', id: this.ids.content, content, role: 'assistant' };
  }
}

export const RESPONSES_FROM_CHAT: Translation = { obstacle, writer: () => new ResponsesWriter() };
