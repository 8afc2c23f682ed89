/** A request of any API, built anew from its structure. A field that no table here names is left out. */
import { asArray, isDefined, isObject, type JsonObject, parseJson } from '../../base/json';
import { plural } from '../../base/quote';
import { wordSet } from '../redaction/names';
import type { Gate } from './gate';
import { LEFT_OUT, promptOutline } from './markup';
import { MAX_DEPTH, type Names } from './names';
import { allowedSetting } from './settings';

interface RequestWalk {
  gate: Gate;
  names: Names;
  depth: number;
}

/** Gives what may stand for a value, or nothing. */
type Builder = (value: unknown, walk: RequestWalk) => unknown;
type Fields = Readonly<Record<string, Builder>>;

/** One pixel, so that the server still has an image to decode. */
const PIXEL = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNoAAAAggCBd81ytgAAAABJRU5ErkJggg==';
const KEYWORDS = wordSet(`system developer user assistant tool function ipython model
  text input_text output_text summary_text reasoning_text refusal image image_url input_image input_audio document file input_file
  message reasoning thinking redacted_thinking tool_use tool_result function_call function_call_output
  custom custom_tool_call custom_tool_call_output namespace web_search local_shell
  base64 url ephemeral completed incomplete in_progress auto none any required low high wav mp3 image/png
  json json_object json_schema object array string integer number boolean null
  date time date-time duration uri uuid email hostname ipv4 ipv6`);

const deeper = (walk: RequestWalk): RequestWalk => ({ ...walk, depth: walk.depth + 1 });

/** An object with the listed fields, or a list of them. `other` is for a value that is neither. */
function shape(fields: () => Fields, other: Builder = () => undefined): Builder {
  const build: Builder = (value, walk) => {
    if (walk.depth > MAX_DEPTH) return undefined;
    if (Array.isArray(value)) return value.map((item) => build(item, deeper(walk))).filter(isDefined);
    if (!isObject(value)) return value === null ? null : other(value, walk);
    const table = fields();
    const listed = Object.entries(value).filter(([key]) => Object.hasOwn(table, key));
    return Object.fromEntries(listed.map(([key, inner]) => [key, table[key]?.(inner, deeper(walk))]));
  };
  return build;
}

function ofText(build: (text: string, walk: RequestWalk) => string | undefined): Builder {
  const one: Builder = (value, walk) => (typeof value === 'string' ? build(value, walk) : undefined);
  return (value, walk) => {
    if (value === null) return null;
    return Array.isArray(value) ? value.map((item) => one(item, walk)).filter(isDefined) : one(value, walk);
  };
}

function ofEntries(keyOf: (key: string, walk: RequestWalk) => string, build: Builder): Builder {
  return (value, walk) =>
    isObject(value)
      ? Object.fromEntries(
          Object.entries(value).map(([key, inner]) => [keyOf(key, walk), build(inner, deeper(walk))]),
        )
      : undefined;
}

const text = ofText((said) => (said === '' ? '' : `(left out: ${plural(said.length, 'character')})`));
const keyword = ofText((word) => (KEYWORDS.has(word) ? word : undefined));
const flag: Builder = (value) => (typeof value === 'boolean' ? value : undefined);
const size: Builder = (value) => (typeof value === 'number' ? value : undefined);
const toolName = ofText((name, { names }) => names.tool(name));
const callId = ofText((id, { names }) => names.callId(id));
const image = ofText(() => `data:image/png;base64,${PIXEL}`);
const pixels = ofText(() => PIXEL);

/** A value of the user's keeps its form and its types. */
function data(value: unknown, walk: RequestWalk, isOutermost = false): unknown {
  if (walk.depth > MAX_DEPTH) return null;
  if (Array.isArray(value)) return value.map((item) => data(item, deeper(walk)));
  if (isObject(value)) return ofEntries((key) => walk.names.key(key, isOutermost), data)(value, walk);
  return typeof value === 'number' ? 0 : typeof value === 'string' ? value && LEFT_OUT : value;
}

/** Arguments that are not JSON stay so, since that can be the fault. */
const callArguments: Builder = (value, walk) => {
  if (typeof value !== 'string') return data(value, walk, true);
  const parsed = parseJson(value);
  return parsed === undefined ? text(value, walk) : JSON.stringify(data(parsed, walk, true));
};

/** The values that a schema allows stay apart, and keep their types. */
const choice: Builder = (value, walk) =>
  typeof value === 'string' ? walk.gate.numbered('value', value) : data(value, walk);
const definitionName = (name: string, { gate }: RequestWalk): string => gate.numbered('definition', name);
const reference = ofText((target, walk) => {
  const [, holder, name] = /^#\/(\$defs|definitions)\/([^/]+)$/.exec(target) ?? [];
  return holder && name ? `#/${holder}/${definitionName(name, walk)}` : target === '#' ? target : undefined;
});

const schema: Builder = shape(() => SCHEMA, flag);
const SCHEMA: Fields = {
  ...{ type: keyword, format: keyword, nullable: flag, uniqueItems: flag },
  ...{ minItems: size, maxItems: size, minLength: size, maxLength: size },
  ...{ items: schema, prefixItems: schema, additionalProperties: schema },
  ...{ anyOf: schema, oneOf: schema, allOf: schema, not: schema },
  properties: ofEntries((key, { names }) => names.key(key), schema),
  required: ofText((key, { names }) => names.key(key)),
  enum: (values, walk) => asArray(values).map((value) => choice(value, walk)),
  const: choice,
  ...{
    $ref: reference,
    $defs: ofEntries(definitionName, schema),
    definitions: ofEntries(definitionName, schema),
  },
};

const tool: Builder = shape(() => TOOL, keyword);
const TOOL: Fields = {
  ...{ type: keyword, name: toolName, description: text, strict: flag, disable_parallel_tool_use: flag },
  ...{ function: tool, tools: tool, parameters: schema, input_schema: schema },
};

const format: Builder = shape(() => FORMAT, keyword);
const FORMAT: Fields = { ...SCHEMA, format, json_schema: format, schema, strict: flag, name: () => 'answer' };

/** A message, one of its parts, a call or a result. */
const part: Builder = shape(() => PART, text);
const PART: Fields = {
  role: ofText((role) => (KEYWORDS.has(role) ? role : LEFT_OUT)),
  ...{ type: keyword, status: keyword, is_error: flag, cache_control: part },
  ...{ content: part, output: part, summary: part, text, refusal: text, signature: text },
  ...{ reasoning: text, reasoning_content: text, thinking: text },
  ...{
    tool_calls: part,
    function: part,
    function_call: part,
    arguments: callArguments,
    input: callArguments,
  },
  ...{ id: callId, call_id: callId, tool_call_id: callId, tool_use_id: callId },
  // A message's `name` may be that of the person who speaks.
  name: ofText((name, { names }) => (names.isTool(name) ? names.tool(name) : undefined)),
  ...{ tool_name: toolName, namespace: toolName },
  images: pixels,
  image_url: shape(() => ({ url: image, detail: keyword }), image),
  source: () => ({ type: 'base64', media_type: 'image/png', data: PIXEL }),
};

const CONVERSATION: Fields = {
  ...{ messages: part, system: part, input: part, instructions: text, images: pixels },
  // A list of token IDs spells its text.
  prompt: (prompt, { gate }) => (typeof prompt === 'string' ? promptOutline(prompt, gate) : LEFT_OUT),
};
const OTHER_FIELDS: Fields = {
  model: ofText((name, { names }) => names.model(name)),
  ...{ tools: tool, functions: tool, tool_choice: tool },
  ...{ response_format: format, json_schema: schema, format, text: format },
};

export const CONVERSATION_FIELDS = Object.keys(CONVERSATION);

/** The fields, besides the settings, that a server makes a prompt or a grammar of. */
export const CONTENT_FIELDS = [...CONVERSATION_FIELDS, ...Object.keys(OTHER_FIELDS), 'grammar'];

export function allowedRequest(
  body: JsonObject,
  gate: Gate,
  names: Names,
  conversation: boolean,
): JsonObject {
  const fields = { ...OTHER_FIELDS, ...(conversation && CONVERSATION) };
  const build = (name: string): unknown =>
    Object.hasOwn(fields, name)
      ? fields[name]?.(body[name], { gate, names, depth: 0 })
      : allowedSetting(name, body[name], gate);
  // The IDs of calls may hold the names of tools.
  build('tools');
  return Object.fromEntries(
    Object.keys(body)
      .map((name) => [name, build(name)] as const)
      .filter(([, value]) => value !== undefined),
  );
}
