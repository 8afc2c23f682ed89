/** The chat request that llama-server makes of a `/v1/responses` one, as `/apply-template` takes no other form. */
import { asArray, asObject, asString, isObject, type JsonObject } from '../../base/json';
import { joinParts } from '../api';
import { chatCall } from '../chat';

function chatParts(content: unknown): JsonObject[] {
  if (typeof content === 'string') return [{ text: content, type: 'text' }];
  return asArray(content)
    .filter(isObject)
    .map(({ type, text }) => (text === undefined ? { type } : { text, type: 'text' }));
}

function fromItem(item: JsonObject): JsonObject {
  switch (item.type) {
    case 'function_call':
      return { role: 'assistant', tool_calls: [chatCall(item.call_id, item.name, item.arguments)] };
    case 'function_call_output':
      return {
        role: 'tool',
        tool_call_id: item.call_id,
        content: asString(item.output) ?? chatParts(item.output),
      };
    case 'reasoning':
      return {
        role: 'assistant',
        content: [],
        reasoning_content: joinParts(asArray(item.content).slice(0, 1)),
      };
    default:
      return { role: item.role, content: chatParts(item.content) };
  }
}

/** The items of one assistant turn are one message. */
function merged(messages: JsonObject[]): JsonObject[] {
  const result: JsonObject[] = [];
  for (const message of messages) {
    const last = result.at(-1);
    if (last?.role !== 'assistant' || message.role !== 'assistant') result.push(message);
    else {
      for (const [key, value] of Object.entries(message)) {
        last[key] = Array.isArray(value) ? [...asArray(last[key]), ...asArray(value)] : value;
      }
    }
  }
  return result;
}

export function responsesAsChat({
  input,
  instructions,
  tools,
  reasoning,
  max_output_tokens,
  ...rest
}: JsonObject): JsonObject {
  const system = instructions === undefined ? [] : [{ role: 'system', content: instructions ?? '' }];
  const conversation =
    typeof input === 'string'
      ? [{ role: 'user', content: input }]
      : merged(asArray(input).filter(isObject).map(fromItem));
  const functions = asArray(tools)
    .filter(isObject)
    .filter(({ type }) => type === 'function')
    .map(({ type, ...tool }) => ({ type, function: { ...tool, strict: tool.strict ?? true } }));
  return {
    ...rest,
    max_tokens: max_output_tokens ?? rest.max_tokens,
    reasoning_effort: asObject(reasoning)?.effort ?? rest.reasoning_effort,
    messages: [...system, ...conversation],
    tools: functions.length > 0 ? functions : undefined,
  };
}
