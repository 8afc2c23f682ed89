/** The chat request that llama-server makes of a `/v1/messages` one, as `/apply-template` takes no other form. */
import { asArray, asObject, asString, isObject, type JsonObject } from '../../base/json';
import { joinParts } from '../api';
import { chatCall } from '../chat-call';

const KEPT_FROM_MESSAGES = ['model', 'stream', 'temperature', 'top_p', 'top_k', 'chat_template_kwargs'];

/** Claude Code stamps each request anew, and the server levels the stamp so that its cache holds. */
function systemText(system: unknown): string {
  const texts =
    typeof system === 'string'
      ? [system]
      : asArray(system).map((block) => asString(asObject(block)?.text) ?? '');
  return texts
    .map((text) => text.replace(/^(x-anthropic-billing-header:[^]*?cch=).{5};/, '$1fffff;'))
    .join('');
}

function fromAnthropic(message: JsonObject): JsonObject[] {
  if (!Array.isArray(message.content)) return [message];
  const blocks = asArray(message.content).filter(isObject);
  const ofType = (...types: unknown[]): JsonObject[] => blocks.filter(({ type }) => types.includes(type));
  const content = ofType('text', 'image').map(({ type, text }) => ({ type, text }));
  const calls = ofType('tool_use').map(({ id, name, input }) =>
    chatCall(id, name, JSON.stringify(input ?? {})),
  );
  const reasoning = joinParts(ofType('thinking'), 'thinking');
  const results = ofType('tool_result').map((result) => ({
    role: 'tool',
    tool_call_id: result.tool_use_id,
    content: joinParts(result.content),
  }));
  if (content.length === 0 && calls.length === 0 && reasoning === '') return results;
  const own = {
    role: message.role,
    content: content.length > 0 ? content : '',
    tool_calls: calls.length > 0 ? calls : undefined,
    reasoning_content: reasoning || undefined,
  };
  return [own, ...results];
}

export function messagesAsChat(request: JsonObject): JsonObject {
  const system =
    (request.system ?? null) === null ? [] : [{ role: 'system', content: systemText(request.system) }];
  const tools = asArray(request.tools)
    .filter(isObject)
    .map(({ name, description = '', input_schema = {} }) => ({
      type: 'function',
      function: { name, description, parameters: input_schema },
    }));
  const thinking = asObject(request.thinking);
  const choice = asObject(request.tool_choice)?.type;
  return {
    ...Object.fromEntries(KEPT_FROM_MESSAGES.map((key) => [key, request[key]])),
    messages: [...system, ...asArray(request.messages).filter(isObject).flatMap(fromAnthropic)],
    tools: tools.length > 0 ? tools : undefined,
    tool_choice: choice === 'any' || choice === 'tool' ? 'required' : undefined,
    stop: request.stop_sequences,
    max_tokens: request.max_tokens ?? 4096,
    thinking_budget_tokens: thinking?.type === 'enabled' ? (thinking.budget_tokens ?? 10_000) : undefined,
  };
}

const BLOCKS: readonly unknown[] = ['text', 'thinking', 'redacted_thinking', 'tool_use', 'tool_result'];

export function messagesObstacle({ messages, stop_sequences }: JsonObject): string | undefined {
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
