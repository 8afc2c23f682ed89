/** The tools and the conversation of a request, in the form of any API. */
import { asArray, asObject, asString, isObject, type JsonObject } from '../base/json';

export interface Tool {
  name: string;
  description: string;
  schema: JsonObject | undefined;
}

export type Utterance =
  | { kind: 'text'; role: string; text: string }
  | { kind: 'call'; id: string; name: string; text: string }
  | { kind: 'result'; id: string; text: string };

export interface ParsedRequest {
  /** `null` where the request is not known, or offers none. */
  tools: ReadonlyMap<string, Tool> | null;
  conversation: readonly Utterance[];
}

function textOf(content: unknown): string {
  return (
    asString(content) ??
    asArray(content)
      .map((part) => asString(part) ?? asString(asObject(part)?.text) ?? '')
      .join('\n')
  );
}

function callOf(id: unknown, name: unknown, input: unknown): Utterance {
  return {
    kind: 'call',
    id: asString(id) ?? '',
    name: asString(name) ?? '',
    text: asString(input) ?? JSON.stringify(input ?? {}),
  };
}

function* utterancesOf(item: JsonObject): Generator<Utterance> {
  const resultId = asString(item.tool_call_id) ?? asString(item.tool_use_id) ?? asString(item.call_id) ?? '';
  if (item.type === 'function_call') yield callOf(item.call_id, item.name, item.arguments);
  else if (item.type === 'tool_use') yield callOf(item.id, item.name, item.input);
  else if (item.role === 'tool' || item.type === 'tool_result' || item.type === 'function_call_output') {
    yield { kind: 'result', id: resultId, text: textOf(item.content ?? item.output) };
  } else if (typeof item.role === 'string') {
    yield { kind: 'text', role: item.role, text: textOf(item.content) };
    for (const block of asArray(item.content).filter(isObject))
      if (block.role === undefined) yield* utterancesOf(block);
    for (const call of asArray(item.tool_calls).filter(isObject)) {
      const target = asObject(call.function);
      yield callOf(call.id, target?.name, target?.arguments);
    }
  }
}

function parse(body: JsonObject): ParsedRequest {
  const tools = new Map<string, Tool>();
  for (const listed of asArray(body.tools).filter(isObject)) {
    const tool = asObject(listed.function) ?? listed;
    const name = asString(tool.name);
    const schema = asObject(tool.parameters ?? tool.input_schema);
    if (name !== undefined) tools.set(name, { name, description: asString(tool.description) ?? '', schema });
  }
  const loose = [body.system, body.instructions, asString(body.prompt), asString(body.input)]
    .map(textOf)
    .filter(Boolean);
  const conversation: Utterance[] = loose.map((text) => ({ kind: 'text', role: 'user', text }));
  for (const item of asArray(body.messages ?? body.input).filter(isObject))
    conversation.push(...utterancesOf(item));
  return { tools: tools.size > 0 ? tools : null, conversation };
}

const parsed = new WeakMap<JsonObject, ParsedRequest>();
const UNKNOWN: ParsedRequest = { tools: null, conversation: [] };

export function parseRequest(body: JsonObject | undefined): ParsedRequest {
  if (body === undefined) return UNKNOWN;
  const request = parsed.get(body) ?? parse(body);
  parsed.set(body, request);
  return request;
}
