/** A saved assistant message, in OpenAI's or Anthropic's form, as the records of a reply. */
import { asArray, asObject, asString, isDefined, type JsonObject } from '../../base/json';
import { quote } from '../../base/quote';
import type { TraceRecord } from '../../trace/records';
import { elements, member, type Source } from './source';

const KNOWN_PARTS = /^(?:(?:output_)?text|(?:redacted_)?thinking|tool_use)$/;
const STATED_FINISHES = new Map<unknown, string>([
  ['tool_use', 'tool_calls'],
  ['max_tokens', 'length'],
]);

/** As written, but for the line breaks of pretty-printing, which no JSON string can hold. */
function argumentsText(source: Source | undefined): string | undefined {
  return source && (asString(source.value) ?? source.text.replace(/\r?\n\s*/g, ''));
}

function toolCall(call: Source, argumentsKey: string): JsonObject {
  const target = member(call, 'function') ?? call;
  return {
    id: asObject(call.value)?.id,
    type: 'function',
    function: {
      name: asObject(target.value)?.name,
      arguments: argumentsText(member(target, argumentsKey)) ?? '{}',
    },
  };
}

function toolUses(message: Source): Source[] {
  return elements(member(message, 'content')).filter(({ value }) => asObject(value)?.type === 'tool_use');
}

function survivesParsing(block: Source): boolean {
  const input = member(block, 'input');
  return !input || input.text.replace(/\s/g, '') === JSON.stringify(input.value).replace(/\s/g, '');
}

/** It has a finish reason only where the message states one, since rules hold the server to that. */
function chatFrame(source: Source, message: JsonObject): JsonObject {
  const parts = asArray(message.content);
  const joined = (key: string): string =>
    parts
      .map((part) => asString(key === 'text' && asString(part) ? part : asObject(part)?.[key]) ?? '')
      .join('');
  const calls = [...elements(member(source, 'tool_calls')), member(source, 'function_call')].filter(
    isDefined,
  );
  const reply = {
    role: 'assistant',
    reasoning_content:
      asString(message.reasoning_content) ??
      asString(message.reasoning) ??
      asString(message.thinking) ??
      joined('thinking'),
    content: asString(message.content) ?? joined('text'),
    tool_calls: [
      ...calls.map((call) => toolCall(call, 'arguments')),
      ...toolUses(source).map((block) => toolCall(block, 'input')),
    ],
  };
  return {
    model: message.model,
    choices: [{ index: 0, message: reply, finish_reason: STATED_FINISHES.get(message.stop_reason) }],
    usage: { completion_tokens: asObject(message.usage)?.output_tokens },
  };
}

export function messageRecords(source: Source): TraceRecord[] {
  const message = asObject(source.value) ?? {};
  const isServersOwn = message.type === 'message' && Array.isArray(message.content) && !!message.stop_reason;
  const json = isServersOwn && toolUses(source).every(survivesParsing) ? message : chatFrame(source, message);
  const types = asArray(message.content).map((part) => asString(asObject(part)?.type) ?? 'text');
  const notes = [...new Set(types.filter((type) => !KNOWN_PARTS.test(type)))].map((type): TraceRecord => ({
    type: 'note',
    code: 'unread-part',
    message: `The message has a part of type ${quote(type)}, which was not read.`,
  }));
  return [{ type: 'frame', json }, ...notes];
}
