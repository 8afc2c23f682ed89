/** Makes up a call that a tool's schema is sure to allow. It is only ever shown to the template. */
import type { Tool } from '../../apis/api';
import { asArray, asObject, asString, isDefined, type JsonObject } from '../../base/json';

export const SAMPLE_TEXT = 'quince marmalade';
const MAX_DEPTH = 6;
/** A value that has to meet one of these could be refused for itself, and not for its spelling. */
const CONSTRAINT =
  /^(\$ref|allOf|not|if|pattern|format|prefixItems|multipleOf|uniqueItems|(min|max)(Length|Properties)|(exclusiveM|m)(in|ax)imum)$/;

export interface SampleCall {
  name: string;
  arguments: JsonObject;
}

function sampleObject(schema: JsonObject, depth: number): JsonObject | undefined {
  const required = asArray(schema.required);
  const members = Object.entries(asObject(schema.properties) ?? {}).map(
    ([key, member]) => [key, sample(asObject(member), depth + 1)] as const,
  );
  const needed = members.filter(([key]) => required.includes(key));
  if (needed.length < required.length || needed.some(([, value]) => value === undefined)) return undefined;
  const optional = members.filter(([, value]) => value === SAMPLE_TEXT).slice(0, 1);
  return Object.fromEntries(needed.length > 0 ? needed : optional);
}

function sample(schema: JsonObject | undefined, depth: number): unknown {
  if (schema === undefined || depth > MAX_DEPTH) return undefined;
  if (Object.keys(schema).some((key) => CONSTRAINT.test(key))) return undefined;
  if ('const' in schema) return schema.const;
  if (schema.enum !== undefined) return asArray(schema.enum)[0];
  const choices = asArray(schema.anyOf ?? schema.oneOf);
  if (choices.length > 0) return choices.map((choice) => sample(asObject(choice), depth + 1)).find(isDefined);
  switch (asString([schema.type].flat()[0]) ?? (schema.properties ? 'object' : '')) {
    case 'string':
      return SAMPLE_TEXT;
    case 'integer':
    case 'number':
      return 7;
    case 'boolean':
      return true;
    case 'object':
      return sampleObject(schema, depth);
    case 'array': {
      const item = sample(asObject(schema.items), depth + 1);
      const fits = item !== undefined && Number(schema.minItems ?? 0) <= 1 && schema.maxItems !== 0;
      return fits ? [item] : undefined;
    }
    default:
      return undefined;
  }
}

export function hasSampleText(call: SampleCall): boolean {
  return JSON.stringify(call.arguments).includes(SAMPLE_TEXT);
}

/** Those with free text come first, as they are the easiest to find in a prompt. */
export function sampleCalls(tools: readonly Tool[]): SampleCall[] {
  const calls = tools.flatMap(({ name, schema }) => {
    const made = asObject(sample(schema && { type: 'object', ...schema }, 0));
    return made === undefined ? [] : [{ name, arguments: made }];
  });
  return calls.toSorted((a, b) => Number(hasSampleText(b)) - Number(hasSampleText(a)));
}

/** As `tojson` writes it, which is how models learnt it. It matters where a template passes the text through. */
export function spacedJson(value: unknown): string {
  return JSON.stringify(value, null, 1).replace(/,\n */g, ', ').replace(/\n */g, '');
}
