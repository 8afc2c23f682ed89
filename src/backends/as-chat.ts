/** The chat request that llama-server makes of another API's, as `/apply-template` takes no other form. */
import { asArray, asObject, asString, isObject, type JsonObject } from '../base/json';

const KEPT_FROM_MESSAGES = ['model', 'stream', 'temperature', 'top_p', 'top_k', 'chat_template_kwargs'];

function joined(parts: unknown, key = 'text'): string {
  return (
    asString(parts) ??
    asArray(parts)
      .map((part) => asString(asObject(part)?.[key]) ?? '')
      .join('')
  );
}

function chatCall(id: unknown, name: unknown, input: unknown): JsonObject {
  return { id, type: 'function', function: { name, arguments: input } };
}

function fromAnthropic(message: JsonObject): JsonObject[] {
  if (!Array.isArray(message.content)) return [message];
  const blocks = asArray(message.content).filter(isObject);
  const ofType = (...types: unknown[]): JsonObject[] => blocks.filter(({ type }) => types.includes(type));
  const content = ofType('text', 'image').map(({ type, text }) => ({ type, text }));
  const calls = ofType('tool_use').map(({ id, name, input }) =>
    chatCall(id, name, JSON.stringify(input ?? {})),
  );
  const reasoning = joined(ofType('thinking'), 'thinking');
  const results = ofType('tool_result').map((result) => ({
    role: 'tool',
    tool_call_id: result.tool_use_id,
    content: joined(result.content),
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
  const system = request.system ? [{ role: 'system', content: joined(request.system) }] : [];
  const tools = asArray(request.tools)
    .filter(isObject)
    .map(({ name, description = '', input_schema }) => ({
      type: 'function',
      function: { name, description, parameters: input_schema },
    }));
  const choice = asObject(request.tool_choice)?.type;
  return {
    ...Object.fromEntries(KEPT_FROM_MESSAGES.map((key) => [key, request[key]])),
    messages: [...system, ...asArray(request.messages).filter(isObject).flatMap(fromAnthropic)],
    tools: tools.length > 0 ? tools : undefined,
    tool_choice: choice === 'any' || choice === 'tool' ? 'required' : undefined,
  };
}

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
      return { role: 'tool', tool_call_id: item.call_id, content: joined(item.output) };
    case 'reasoning':
      return { role: 'assistant', content: [], reasoning_content: joined(item.content) };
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

export function responsesAsChat({ input, instructions, tools, ...rest }: JsonObject): JsonObject {
  const system = instructions === undefined ? [] : [{ role: 'system', content: instructions }];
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
    messages: [...system, ...conversation],
    tools: functions.length > 0 ? functions : undefined,
  };
}
