/** Requests in Tokenscope's own words that ask for a report's call. They are made from the report alone. */
import { parseRequest } from '../apis/conversation';
import { asArray, asObject, asString, isObject, type JsonObject } from '../base/json';
import type { ArgumentPath } from '../dialects/types';
import { pathLabel } from '../dialects/values';
import type { AnalysedTurn, Finding } from '../turn/types';
import { CONVERSATION_FIELDS } from './allowed/request';

const SAMPLE_TEXT = 'example';
const MAX_DEPTH = 8;

const withoutIndices = (label: string): string => label.replace(/\[\d+\]/g, '[0]');

/** A call that its schema allows. It never holds the fault, or a model that only obeyed would seem to reproduce it. */
function soundArguments(root: JsonObject, { argument, meant }: Finding): unknown {
  const faulty = withoutIndices(argument ?? '');
  const intended = meant?.replaceAll('…', '').trim() ?? '';

  function sample(given: unknown, path: ArgumentPath): unknown {
    const [, holder = '', name = ''] = asString(asObject(given)?.$ref)?.split('/') ?? [];
    const own = asObject(asObject(root[holder])?.[name] ?? given) ?? {};
    const schema = { ...asObject(asArray(own.anyOf ?? own.oneOf ?? own.allOf)[0]), ...own };
    const type: unknown = [schema.type].flat()[0] ?? (schema.properties ? 'object' : 'string');
    if (path.length > MAX_DEPTH) return null;
    if (schema.enum !== undefined || 'const' in schema) return asArray(schema.enum)[0] ?? schema.const;
    if (type === 'array') return [sample(schema.items, [...path, 0])];
    if (type === 'string') return (pathLabel(path) === faulty && intended) || SAMPLE_TEXT;
    if (type !== 'object') return type === 'boolean' ? true : type === 'null' ? null : 1;
    const members = Object.entries(asObject(schema.properties) ?? {}).filter(
      ([key]) =>
        asArray(schema.required).includes(key) ||
        `${faulty}.`.replaceAll('[', '.[').startsWith(`${pathLabel([...path, key]).replaceAll('[', '.[')}.`),
    );
    return Object.fromEntries(members.map(([key, member]) => [key, sample(member, [...path, key])]));
  }
  return sample({ type: 'object', ...root }, []);
}

function askFor({ calls }: AnalysedTurn, finding: Finding, body: JsonObject): string | undefined {
  const tool = parseRequest(body).tools?.get(finding.tool ?? calls[0]?.name ?? '');
  if (tool === undefined) return undefined;
  const values = Object.entries(asObject(soundArguments(tool.schema ?? {}, finding)) ?? {});
  // Not as JSON, whose spacing a model would copy, and then miss a fault that its own spacing meets.
  const lines = values.map(([key, value]) => `${key}: ${asString(value) ?? JSON.stringify(value)}`);
  return [`Call the tool ${tool.name}${lines.length > 0 ? ' with these arguments.' : '.'}`, ...lines].join(
    '\n',
  );
}

/** The user's last message that is not just the results of tools. */
function lastSaid(messages: readonly unknown[]): number {
  const isResult = (part: unknown): boolean => asObject(part)?.type === 'tool_result';
  return messages.findLastIndex(
    (said) => isObject(said) && said.role === 'user' && !asArray(said.content).some(isResult),
  );
}

function saying(said: unknown, ask: string): JsonObject {
  const message = asObject(said) ?? {};
  const type = asArray(message.content)
    .map((part) => asObject(part)?.type)
    .find((kind) => kind === 'input_text' || kind === 'text');
  return { ...message, content: type ? [{ type, text: ask }] : ask };
}

/**
 * `alone` asks for the call and nothing else. `inOutline` asks for it in the conversation's placeholders, whose
 * structure some faults need. Nothing where the report has no call to an offered tool.
 */
export function ownRequests(
  exported: AnalysedTurn,
  finding: Finding | undefined,
  body: JsonObject,
): { alone: JsonObject; inOutline: JsonObject } | undefined {
  const ask = finding && askFor(exported, finding, body);
  const field = ['messages', 'input'].find((name) => body[name] !== undefined);
  if (ask === undefined || field === undefined) return undefined;
  const messages = asArray(body[field]);
  const at = lastSaid(messages);
  const asking = { role: 'user', content: ask };
  const rest = Object.entries(body).filter(([name]) => !CONVERSATION_FIELDS.includes(name));
  return {
    alone: { ...Object.fromEntries(rest), [field]: [asking] },
    inOutline: {
      ...body,
      [field]: at < 0 ? [...messages, asking] : messages.with(at, saying(messages[at], ask)),
    },
  };
}
