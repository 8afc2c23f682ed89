/** Checks the options that a program gives the package. One that is misspelt is refused, as a flag would be. */
import * as v from 'valibot';
import { Failure } from '../base/failure';
import { isObject } from '../base/json';
import { RULE_IDS } from './check';
import { DIALECT_IDS } from './reading-options';
import { MOST_TIMES } from './repeat';
import { MOST_CANDIDATES } from './servers';
import { LOWEST_LIMIT } from './shrink';

/** One check for each option that `api.ts` declares. Each message follows the words "must be". */
type OptionChecks<Options> = Record<keyof Options, v.GenericSchema>;

function whole(least: number, most?: number): v.GenericSchema {
  return v.custom(
    (value) => Number.isInteger(value) && Number(value) >= least && Number(value) <= (most ?? Infinity),
    `a whole number from ${least}${most === undefined ? '' : ` to ${most}`}`,
  );
}

const oneOf = (ids: string[]): v.GenericSchema => v.picklist(ids, `one of ${ids.join(', ')}`);
const listOf = (item: v.GenericSchema): v.GenericSchema => v.optional(v.array(item, 'a list'));

const required = v.pipe(v.string('a text'), v.nonEmpty('a text that is not empty'));
const text = v.optional(v.string('a text'));
const path = v.optional(required);
const flag = v.optional(v.boolean('true or false'));
const callback = v.optional(v.function('a function'));
const fields = v.optional(v.custom(isObject, 'an object'));
const turn = v.optional(whole(1));

const reading = {
  dialect: v.optional(oneOf(DIALECT_IDS)),
  disable: listOf(oneOf(RULE_IDS)),
  dismiss: listOf(
    v.strictObject(
      { rule: oneOf(RULE_IDS), tool: text, argument: text },
      'a rule, with a tool and an argument or without',
    ),
  ),
};
const progress = {
  signal: v.optional(v.looseObject({ aborted: v.boolean('an AbortSignal') }, 'an AbortSignal')),
  onProgress: callback,
};
const watching = { ...progress, onProblem: callback };
const server = { ...watching, upstream: required, apiKey: text };
const finding = { ...reading, turn, finding: text };

export const OPTIONS = {
  check: { ...reading, ...progress, tokens: flag, onUnreadable: callback },
  startProxy: {
    ...reading,
    upstream: required,
    port: v.optional(whole(0, 65535)),
    out: path,
    host: path,
    candidates: v.optional(whole(1, MOST_CANDIDATES)),
    complete: flag,
    translate: flag,
    guard: flag,
    set: fields,
    fixes: listOf(required),
    compress: flag,
    budgetBytes: v.optional(whole(1)),
    allowHosts: listOf(required),
    allowOrigins: listOf(required),
    onTurn: callback,
    onProblem: callback,
  },
  turn: { tokens: flag },
  prove: { ...server, ...finding, saveFix: v.optional(required) },
  repeat: {
    ...server,
    ...reading,
    upstream: v.union([required, v.strictTuple([required, required])], 'an address, or a list of two'),
    times: whole(1, MOST_TIMES),
    set: fields,
    turn,
  },
  shrink: { ...server, ...finding, out: required, maxTrials: v.optional(whole(LOWEST_LIMIT, MOST_TIMES)) },
  verify: { ...server, ...reading, turn, model: path },
  recover: server,
  doctor: { ...server, model: text, request: fields, saveFix: path },
  compare: { ...reading, ...watching, turnA: turn, turnB: turn },
  report: {
    ...server,
    ...finding,
    upstream: path,
    out: required,
    patterns: listOf(required),
    keep: listOf(required),
    full: flag,
    conversation: flag,
    redaction: flag,
  },
};

export function validOptions<Options extends object>(
  checks: OptionChecks<Options>,
  options: Options,
): Options {
  const names = Object.keys(checks);
  if (!isObject(options)) throw new Failure('bad-input', `Give an object with options: ${names.join(', ')}.`);
  const unknown = Object.keys(options).find((name) => !names.includes(name));
  if (unknown !== undefined)
    throw new Failure('bad-input', `There is no option "${unknown}". The options are ${names.join(', ')}.`);
  for (const [name, schema] of Object.entries<v.GenericSchema>(checks)) {
    const [issue] = v.safeParse(schema, options[name]).issues ?? [];
    if (issue === undefined) continue;
    const place = [name, v.getDotPath(issue) ?? []].flat().join('.');
    throw new Failure('bad-input', `The option "${place}" must be ${issue.message}.`);
  }
  return options;
}

export function validText(what: string, value: unknown): string {
  if (v.is(required, value)) return value;
  throw new Failure('bad-input', `The ${what} must be a text that is not empty.`);
}
