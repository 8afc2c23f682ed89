/** The keywords of a JSON Schema, told from the names of its properties and from its values by where they stand. */
import { isObject } from '../base/json';

const HOLD_A_SCHEMA = new Set([
  ...['items', 'prefixItems', 'additionalItems', 'contains', 'additionalProperties', 'propertyNames'],
  ...['allOf', 'anyOf', 'oneOf', 'not', 'if', 'then', 'else', 'unevaluatedItems', 'unevaluatedProperties'],
]);
const HOLD_NAMED_SCHEMAS = new Set([
  'properties',
  'patternProperties',
  'dependentSchemas',
  '$defs',
  'definitions',
]);

/** Every server takes these, and a model can hardly do without them. */
export const PLAIN_KEYWORDS = ['type', 'description', 'properties', 'required', 'items', 'enum'];

/** A copy of the schema with only the keywords that `keeps` accepts, at every depth. */
export function filterKeywords(schema: unknown, keeps: (keyword: string) => boolean): unknown {
  const inner = (value: unknown): unknown => filterKeywords(value, keeps);
  if (Array.isArray(schema)) return schema.map(inner);
  if (!isObject(schema)) return schema;
  const kept = Object.entries(schema).filter(([keyword]) => keeps(keyword));
  return Object.fromEntries(
    kept.map(([keyword, value]) => {
      if (HOLD_NAMED_SCHEMAS.has(keyword) && isObject(value))
        return [keyword, Object.fromEntries(Object.entries(value).map(([name, one]) => [name, inner(one)]))];
      return [keyword, HOLD_A_SCHEMA.has(keyword) ? inner(value) : value];
    }),
  );
}

export function keywordsOf(schema: unknown): Set<string> {
  const found = new Set<string>();
  filterKeywords(schema, (keyword) => Boolean(found.add(keyword)));
  return found;
}
