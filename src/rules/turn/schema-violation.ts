import { distance } from 'fastest-levenshtein';
import type { ArgumentPath, Call } from '../../dialects/types';
import { pathLabel } from '../../dialects/values';
import type { JsonObject } from '../../base/json';
import { quote, visible } from '../../base/quote';
import type { Rule, RuleContext } from '../rule';
import { callName, finishedCalls, rangeOf } from '../../turn/calls';
import type { Note } from '../../turn/types';
import { atText } from '../causes/choice';
import { parseRequest } from '../../apis/conversation';
import type { Violation } from '../json-schema/verdict';
import type { Omission } from '../json-schema/work';
import { checkArguments, type SchemaCheck } from '../schemas';

const MAX_PER_CALL = 5;
const MAX_LISTED = 8;
const MAX_PATH_LENGTH = 60;
/** After this many calls to a tool have run out of steps, its other calls are not tried. */
const MAX_OVERRUNS = 100;
const MAX_KEY_LENGTH = 100;
/** Steps that a turn's calls share, beyond what their size allows. */
const TURN_RESERVE = 3_000_000;

interface SchemaBreach {
  kind: 'missing' | 'extra' | 'wrong-value';
  path: ArgumentPath;
  clause: string;
  /** For a missing key: the path of the key that was written in its place. */
  misspelt?: ArgumentPath;
}

function isMisspelling(written: string, meant: string): boolean {
  if (written.length > MAX_KEY_LENGTH || meant.length > MAX_KEY_LENGTH) return false;
  const bare = (key: string): string => key.toLowerCase().replace(/[\s_-]/g, '');
  const letters = (key: string): string => bare(key).split('').sort().join('');
  const slips = Math.min(2, Math.floor(meant.length / 3));
  return letters(written) === letters(meant) || distance(bare(written), bare(meant)) <= slips;
}

/** A deep path is told by its end, where the fault is. */
function shownPath(argument: string): string {
  const shown =
    argument.length > MAX_PATH_LENGTH ? `…${argument.slice(-MAX_PATH_LENGTH).toWellFormed()}` : argument;
  return quote(shown, MAX_PATH_LENGTH + 1);
}

function listed(allowed: readonly unknown[]): string {
  const shown = allowed.slice(0, MAX_LISTED).map((value) => quote(JSON.stringify(value)));
  const more = allowed.length > MAX_LISTED ? ', …' : '';
  return `${allowed.length === 1 ? '' : 'one of '}${shown.join(', ')}${more}`;
}

function describe(
  { keyword, path, key, demand, value, allowed = [] }: Violation,
  all: Violation[],
): SchemaBreach {
  if (key === undefined) {
    const wanted = keyword === 'enum' ? `must be ${listed(allowed)}` : visible(demand, 200);
    const joint = keyword === 'anyOf' || keyword === 'oneOf' ? 'which' : 'and';
    return { kind: 'wrong-value', path, clause: `is ${quote(JSON.stringify(value))}, ${joint} ${wanted}` };
  }
  if (keyword !== 'required') return { kind: 'extra', path: [...path, key], clause: demand };
  const written = all.find(
    (other) =>
      other.keyword === 'additionalProperties' &&
      other.value === value &&
      isMisspelling(other.key ?? '', key),
  )?.key;
  return written === undefined
    ? { kind: 'missing', path: [...path, key], clause: demand }
    : {
        kind: 'missing',
        path: [...path, key],
        clause: `is required, and is written as ${quote(written)}`,
        misspelt: [...path, written],
      };
}

/** One for each argument. A misspelt key is both missing and extra, and is one fault. */
function faultsOf(violations: Violation[]): Map<string, SchemaBreach> {
  const faults = new Map<string, SchemaBreach>();
  const told = new Set<string>();
  for (const violation of violations) {
    const { path, key } = violation;
    const argument = pathLabel(key === undefined ? path : [...path, key]);
    if (told.has(argument)) continue;
    const fault = describe(violation, violations);
    faults.set(argument, fault);
    told.add(argument);
    if (fault.misspelt) told.add(pathLabel(fault.misspelt));
    if (faults.size === MAX_PER_CALL) break;
  }
  return faults;
}

interface SchemaCheckedCall extends SchemaCheck {
  index: number;
  call: Call;
  received: Call;
  check: (value: JsonObject) => SchemaCheck;
}

function* checkedCalls(context: RuleContext): Generator<SchemaCheckedCall> {
  // The proxy may have sent plainer schemas than the agent's, which still judge the call.
  const { tools } = parseRequest(context.evidence.clientRequest);
  const overruns = new Map<JsonObject, number>();
  for (const finished of finishedCalls(context)) {
    const schema = tools?.get(finished.received.name)?.schema;
    if (schema === undefined || overruns.get(schema) === MAX_OVERRUNS) continue;
    const check = (value: JsonObject): SchemaCheck =>
      checkArguments(schema, value, TURN_RESERVE / context.turn.calls.length);
    const result = check(finished.received.arguments);
    if (result.omissions.some(({ kind }) => kind === 'too-large'))
      overruns.set(schema, (overruns.get(schema) ?? 0) + 1);
    yield { ...finished, ...result, check };
  }
}

function omissionNote({ kind, detail }: Omission, call: Call): Note {
  const reason = {
    'too-large': 'that would take too much work',
    pattern: `the pattern ${quote(detail)} cannot be run in linear time`,
    unusable: detail,
  }[kind];
  return {
    code: `schema-${kind}`,
    message: `${callName(call)} was not checked against all of its schema: ${reason}.`,
  };
}

export const schemaViolation: Rule = {
  id: 'schema-violation',
  title: "The arguments break the tool's schema",
  advice: ["Simplify the tool's schema, and describe the argument in it.", 'other-build', 'better-model'],
  adviceByCause: { parser: ['other-build'], sampler: ['penalties-off', 'lower-temperature'] },
  *check(context) {
    const unusable = new Set<string>();
    for (const { index, call, received, violations, omissions, check } of checkedCalls(context)) {
      const flaw = omissions.find(({ kind }) => kind === 'unusable');
      if (flaw && !unusable.has(received.name)) {
        unusable.add(received.name);
        yield {
          severity: 'note',
          cause: 'client',
          kind: 'unusable-schema',
          statement: `${callName(received)} was not fully checked`,
          remark: `its schema is faulty: ${flaw.detail}`,
          call: index,
        };
      }
      if (violations.length === 0) continue;
      const isObserved = received !== call && call.closed && !context.reading.text.hasImplied;
      const written = isObserved ? check(call.arguments) : null;
      const parserBrokeIt = written?.violations.length === 0 && written.omissions.length === 0;
      for (const [argument, { kind, path, clause, misspelt }] of faultsOf(violations)) {
        const range = rangeOf(call, misspelt ?? path);
        const place = misspelt || range.start === call.nameRange.start ? { range } : atText(context, range);
        yield {
          ...(parserBrokeIt
            ? { range, cause: 'parser', evidence: ['What the model wrote meets the schema.'] }
            : place),
          severity: 'error',
          kind,
          statement: `${shownPath(argument)} of ${quote(received.name)} ${clause}`,
          call: index,
          argument,
        };
      }
    }
  },
  *skipped(context) {
    const notes = new Map<Omission['kind'], Note>();
    for (const { received, omissions } of checkedCalls(context)) {
      for (const omission of omissions)
        if (!notes.has(omission.kind)) notes.set(omission.kind, omissionNote(omission, received));
    }
    yield* notes.values();
  },
};
