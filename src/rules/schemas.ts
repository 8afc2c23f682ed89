/** Checks a call's arguments against a tool's JSON Schema, in work that is bounded by the size of the arguments. */
import type { JsonObject } from '../base/json';
import type { ArgumentPath } from '../dialects/types';
import { resolveReferences } from './json-schema/references';
import { Misfit, violationsOf, type Violation } from './json-schema/verdict';
import { SchemaWalk } from './json-schema/walk';
import { Work, type Omission } from './json-schema/work';

const MAX_VIOLATIONS = 100;
const SMALL_RESERVE = 2000;

export interface SchemaCheck {
  violations: Violation[];
  /** What was left out. The violations hold all the same. */
  omissions: Omission[];
}

const targetsOf = new WeakMap<JsonObject, Map<JsonObject, unknown>>();
/** Several rules ask about one call. */
const checked = new WeakMap<JsonObject, { schema: JsonObject; reserve: number; result: SchemaCheck }>();

/** `reserve` is the steps that it may take beyond what the size of the arguments allows. */
export function checkArguments(schema: JsonObject, value: JsonObject, reserve = SMALL_RESERVE): SchemaCheck {
  const known = checked.get(value);
  if (known?.schema === schema && (known.reserve >= reserve || known.result.omissions.length === 0))
    return known.result;
  const targets = targetsOf.get(schema) ?? resolveReferences(schema);
  targetsOf.set(schema, targets);
  const work = new Work(value, reserve);
  const verdict = new SchemaWalk(targets, work).check(schema, value);
  const result = {
    violations: verdict instanceof Misfit ? violationsOf(verdict, MAX_VIOLATIONS) : [],
    omissions: verdict === 'met' ? [] : [...work.omissions.values()],
  };
  checked.set(value, { schema, reserve, result });
  return result;
}

/** The ways in which the arguments break the schema, or why nothing can be said. */
export function validate(schema: JsonObject, value: JsonObject): Violation[] | Omission['kind'] {
  const { violations, omissions } = checkArguments(schema, value);
  const obstacle = omissions.find(({ kind }) => kind !== 'pattern');
  return obstacle && violations.length === 0 ? obstacle.kind : violations;
}

export function errorPath({ path }: Violation): ArgumentPath {
  return path;
}
