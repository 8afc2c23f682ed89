import type { ErrorObject } from 'ajv';
import { pathLabel } from '../../dialects/values';
import { asArray, asString } from '../../base/json';
import { quote, visible } from '../../base/quote';
import type { Rule } from '../rule';
import { callName, finishedCalls, rangeOf } from '../../turn/calls';
import { atText } from '../causes/choice';
import { parseRequest } from '../../apis/conversation';
import { errorPath, validate } from '../schemas';

const MAX_PER_CALL = 5;
const ALTERNATIVES = /\/(?:anyOf|oneOf)\/\d+(?:\/|$)/;

function describe(error: ErrorObject): { kind: string; path: (string | number)[]; clause: string } {
  const path = errorPath(error);
  const params: Record<string, unknown> = error.params;
  const missing = asString(params.missingProperty);
  const extra = asString(params.additionalProperty);
  if (missing !== undefined)
    return { kind: 'missing', path: [...path, missing], clause: 'is required, and missing' };
  if (extra !== undefined) return { kind: 'extra', path: [...path, extra], clause: 'is not in the schema' };
  const found = `is ${quote(JSON.stringify(error.data))}`;
  if (error.keyword === 'enum') {
    const allowed = asArray(params.allowedValues)
      .slice(0, 8)
      .map((value) => quote(JSON.stringify(value)));
    return { kind: 'wrong-value', path, clause: `${found}, and must be one of ${allowed.join(', ')}` };
  }
  if (error.keyword === 'anyOf' || error.keyword === 'oneOf')
    return { kind: 'wrong-value', path, clause: `${found}, which fits none of its forms` };
  return {
    kind: 'wrong-value',
    path,
    clause: `${found}, and ${visible(error.message ?? 'breaks the schema', 200)}`,
  };
}

export const schemaViolation: Rule = {
  id: 'schema-violation',
  title: "The arguments break the tool's schema",
  advice: "Check that the tool's schema is in the prompt, and that a grammar was active in the call.",
  *check(context) {
    const { tools } = parseRequest(context.evidence.requestBody);
    const unusable = new Set<string>();
    for (const { index, call, received } of finishedCalls(context)) {
      const schema = tools?.get(received.name)?.schema;
      if (schema === undefined || unusable.has(received.name)) continue;
      const errors = validate(schema, received.arguments);
      if (typeof errors === 'string') {
        unusable.add(received.name);
        yield {
          severity: 'note',
          cause: 'client',
          kind: 'unusable-schema',
          statement: `${callName(received)} was not checked`,
          remark: `its schema cannot be compiled: ${quote(errors, 200)}`,
          call: index,
        };
        continue;
      }
      const described = errors.filter((error) => !ALTERNATIVES.test(error.schemaPath)).map(describe);
      const byPath = new Map(described.reverse().map((found) => [pathLabel(found.path), found]));
      const parserBrokeIt =
        received !== call &&
        call.closed &&
        !context.reading.text.hasImplied &&
        validate(schema, call.arguments).length === 0;
      for (const [argument, { kind, path, clause }] of [...byPath].reverse().slice(0, MAX_PER_CALL)) {
        const range = rangeOf(call, path);
        const place = range.start === call.nameRange.start ? { range } : atText(context, range);
        yield {
          ...(parserBrokeIt
            ? { range, cause: 'parser', evidence: ['What the model wrote meets the schema.'] }
            : place),
          severity: 'error',
          kind,
          statement: `${quote(argument)} of ${quote(received.name)} ${clause}`,
          call: index,
          argument,
        };
      }
    }
  },
};
