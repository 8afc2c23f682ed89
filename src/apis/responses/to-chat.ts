/** The chat request that llama-server makes of a `/v1/responses` one, as `/apply-template` takes no other form. */
import { asArray, asObject, asString, isObject, type JsonObject } from '../../base/json';
import { joinParts } from '../api';
import { chatCall } from '../chat-call';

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

export function responsesObstacle({ input, tools, previous_response_id }: JsonObject): string | undefined {
  if (previous_response_id) return 'the ID of an earlier response';
  if (tools !== undefined && !Array.isArray(tools)) return 'tools that are no list';
  const isPlain =
    typeof input === 'string' ||
    (Array.isArray(input) && asArray(input).every((item) => isObject(item) && isPlainItem(item)));
  return isPlain ? undefined : 'an item that is not text, reasoning, a call or a result';
}
