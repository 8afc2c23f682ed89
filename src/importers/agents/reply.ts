/** A model's reply as an agent saved it, and the records of its turn. */
import type { ClientCall } from '../../apis/message';
import { asWritten } from '../../apis/tool-result';
import { asArray, asCount, asNumber, asObject, asString, type JsonObject } from '../../base/json';
import { header, type EndRecord, type TraceRecord } from '../../trace/records';
import type { Envelope } from '../json/history';

export interface SavedReply {
  text: string;
  reasoning: string;
  calls: ClientCall[];
  /** How it ended, where the file says. */
  finish?: 'answer' | 'calls' | 'length' | 'interrupted';
  error?: string;
  model?: string;
  /** In tokens. `prompt` includes `reused`. */
  usage?: { prompt?: number; reused?: number; written?: number };
  /** In milliseconds since 1970. */
  started?: number;
  ended?: number;
  /** The system prompt and the tools, where the file has them. */
  envelope?: Envelope;
  label?: string;
}

const TOOLS_UNKNOWN: TraceRecord = {
  type: 'note',
  code: 'tools-unknown',
  message:
    'The agent did not save the tools that it offered, so names and arguments were not checked against them.',
};

export function newReply(fields: Partial<SavedReply> = {}): SavedReply {
  return { text: '', reasoning: '', calls: [], ...fields };
}

export function savedCall(id: unknown, name: unknown, values: unknown): ClientCall {
  const text = asString(values) ?? JSON.stringify(values ?? {});
  return { id: asString(id) ?? '', name: asString(name) ?? '', arguments: text };
}

/** For agents that count what was read anew apart from what the cache gave and took. */
export function summedUsage(
  fresh: unknown,
  read: unknown,
  stored: unknown,
  written: unknown,
): SavedReply['usage'] {
  const reused = asCount(read);
  const prompt = (asCount(fresh) ?? 0) + (reused ?? 0) + (asCount(stored) ?? 0);
  return prompt > 0 ? { prompt, reused, written: asCount(written) } : undefined;
}

export function timeOf(value: unknown): number | undefined {
  return new Date(asNumber(value) ?? asString(value) ?? NaN).getTime() || undefined;
}

/** The text of a string, a block or a list of blocks. Media are named, and other data stays JSON. */
export function textOf(content: unknown): string {
  if (Array.isArray(content)) return content.map(textOf).join('\n');
  const block = asObject(content);
  if (block === undefined) return asString(content) ?? '';
  const type = asString(block.type) ?? '';
  return asString(block.text) ?? (/image|document|audio/.test(type) ? `[${type}]` : JSON.stringify(block));
}

export function blocksOf(content: unknown): JsonObject[] {
  if (typeof content === 'string') return [{ type: 'text', text: content }];
  return asArray(content).map((block) => asObject(block) ?? { type: 'text', text: block });
}

/** Anthropic's blocks, and pi's, which differ only in a call's names. */
export function addBlocks(reply: SavedReply, content: unknown): void {
  for (const { type, text, thinking, id, name, input, arguments: values } of blocksOf(content)) {
    if (type === 'text') reply.text += asString(text) ?? '';
    else if (type === 'thinking' || type === 'reasoning') reply.reasoning += asString(thinking ?? text) ?? '';
    else if (type === 'tool_use' || type === 'toolCall')
      reply.calls.push(savedCall(id, name, input ?? values));
  }
}

export function envelopeOf(system: string, tools: JsonObject[] = []): Envelope {
  const fields =
    tools.length > 0 ? { tools: tools.map((tool) => ({ type: 'function', function: tool })) } : {};
  const value = { role: 'system', content: system };
  return {
    before: JSON.stringify({ ...fields, messages: [] }).slice(0, -2),
    after: ']}',
    fields,
    first: system === '' ? undefined : { value, text: JSON.stringify(value) },
  };
}

export function messageOf({ text, reasoning, calls }: SavedReply): JsonObject {
  const toolCalls = calls.map(({ id, ...target }) => ({ id, type: 'function', function: target }));
  return {
    role: 'assistant',
    content: text,
    ...(reasoning !== '' && { reasoning_content: reasoning }),
    ...(calls.length > 0 && { tool_calls: toolCalls }),
  };
}

/** None where the file may lack the rest of the reply, so that no rule takes it for an empty one. */
function finishReason({ finish, error, calls, text }: SavedReply): string | undefined {
  if (error !== undefined || finish === 'interrupted') return undefined;
  if (finish === 'length') return 'length';
  if (calls.length > 0) return 'tool_calls';
  return finish === 'answer' || (finish === undefined && text.trim() !== '') ? 'stop' : undefined;
}

function endOf(reply: SavedReply): EndRecord {
  const { started = NaN, ended = NaN, finish, error } = reply;
  const isOver = error !== undefined || finishReason(reply) !== undefined;
  const reason = finish === 'interrupted' ? 'client-left' : isOver ? 'complete' : 'stopped';
  return { type: 'end', reason, ...(ended >= started && { t: ended - started }) };
}

export function replyRecords(reply: SavedReply, request: TraceRecord): TraceRecord[] {
  const { model, usage, started, label, error } = reply;
  const [message, finish] = [messageOf({ ...reply, calls: reply.calls.map(asWritten) }), finishReason(reply)];
  const indexed = asArray(message.tool_calls).map((call, index) => ({ ...asObject(call), index }));
  // A whole reply counts as finished, so one that is not goes as a stream's first chunk.
  const choice = finish ? { message, finish_reason: finish } : { delta: { ...message, tool_calls: indexed } };
  const json = {
    model,
    choices: [{ index: 0, ...choice }],
    usage: {
      prompt_tokens: usage?.prompt,
      completion_tokens: usage?.written,
      prompt_tokens_details: { cached_tokens: usage?.reused },
    },
  };
  const records: TraceRecord[] = [
    header('import', { label, started: started === undefined ? undefined : new Date(started).toISOString() }),
    request,
  ];
  if (error === undefined || reply.text + reply.reasoning !== '' || reply.calls.length > 0)
    records.push({ type: 'frame', json });
  if (error !== undefined) records.push({ type: 'frame', json: { error: { message: error } } });
  if (reply.envelope?.fields.tools === undefined) records.push(TOOLS_UNKNOWN);
  return [...records, endOf(reply)];
}
