/** What a JSON object is. Stricter than the wire's readers, since a file may hold any JSON at all. */
import { asArray, asObject, asString, isObject, type JsonObject } from '../../base/json';
import { isReplyFrame } from '../../apis/frames';
import { isGenerateFrame } from '../../apis/ollama/frames';

const ROLES: readonly unknown[] = ['system', 'developer', 'user', 'assistant', 'tool', 'function'];
const MESSAGE_BODIES = ['content', 'tool_calls', 'function_call', 'reasoning_content'];

export function isMessage(value: unknown): value is JsonObject {
  if (!isObject(value)) return false;
  if (value.role === undefined) return asArray(value.tool_calls).some(isObject);
  return ROLES.includes(value.role) && MESSAGE_BODIES.some((key) => value[key] !== undefined);
}

export function isAssistantMessage(value: unknown): boolean {
  return isMessage(value) && (value.role ?? 'assistant') === 'assistant';
}

export function isRequest(value: unknown): boolean {
  const { messages, prompt, input, model, response } = asObject(value) ?? {};
  const asks = prompt !== undefined || (input !== undefined && model !== undefined);
  return asArray(messages).some(isMessage) || (asks && response === undefined);
}

export function isEventStream(value: unknown): boolean {
  return /^\s*(?:data:|event:|: )/.test(asString(value) ?? '');
}

export function isPair(value: unknown): boolean {
  const { request, response } = asObject(value) ?? {};
  if (response === undefined || response === null || isGenerateFrame(asObject(value) ?? {})) return false;
  const body = asObject(response)?.body ?? response;
  const hasFrames = [body].flat().some(isFrame) || isAssistantMessage(body) || isEventStream(body);
  if (hasFrames && asObject(value)?.type === undefined) return true;
  const asked = asObject(request)?.body ?? request;
  return isRequest(asked) || (asString(asked)?.trimStart().startsWith('{') ?? false);
}

/** A reply of any API, a chunk of one, or an error body. */
export function isFrame(value: unknown): boolean {
  if (!isObject(value) || !isReplyFrame(value)) return false;
  const { error, choices } = value;
  if (error !== undefined && error !== null) return isObject(error) || Boolean(asString(error));
  if (!Array.isArray(choices)) return true;
  return choices.length > 0 ? choices.every(isObject) : isObject(value.usage ?? value.timings);
}

/** One element of `choices`, as `jq '.choices[0]'` prints it. */
export function isChoice(value: unknown): boolean {
  return isObject(value) && value.finish_reason !== undefined && isAssistantMessage(value.message);
}

/** A reply that was not streamed. The raw APIs' replies look like their last chunks, and are not told apart. */
export function isWholeReply({ choices, object }: JsonObject): boolean {
  return isObject(asObject(asArray(choices)[0])?.message) || object === 'response';
}

export function givesTurn(value: unknown): boolean {
  return (
    isPair(value) ||
    isFrame(value) ||
    isChoice(value) ||
    isAssistantMessage(value) ||
    asArray(asObject(value)?.messages).some(isAssistantMessage)
  );
}
