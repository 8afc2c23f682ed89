/**
 * The type of a value that is written as bare text, where `30` may be a number or a string. The tag or the schema decides.
 * With neither, it is a number, unless the argument's name suggests text.
 */
import { asArray, asObject, asString, parseJson } from '../../base/json';
import { quote } from '../../base/quote';
import { ScanState } from '../scan-state';
import type { ArgumentPath, ArgumentValue, Call } from '../types';
import { moveValue } from '../values';
import { scanJsonValue } from './json';

const PYTHON_WORDS = new Map([
  ['True', true],
  ['False', false],
  ['None', null],
]);
/** Names of arguments that hold a file's text, which stays text whatever it spells. */
const FREE_TEXT =
  /(?:^|_)(?:contents?|text|body|code|source|script|patch|diff|str|string|old|new|search|replace|replacement|pattern|regex|command|cmd|query|message)$/;
const MAX_SCHEMA_DEPTH = 4;

function jsonType(value: unknown): string {
  return value === null ? 'null' : Array.isArray(value) ? 'array' : typeof value;
}

function typesOf(node: unknown, path: ArgumentPath, root: unknown, depth = 0): string[] {
  const schema = asObject(node);
  if (schema === undefined || depth > MAX_SCHEMA_DEPTH) return [];
  const [step, ...below] = path;
  if (step !== undefined) {
    const child =
      typeof step === 'number'
        ? (asArray(schema.prefixItems)[step] ?? schema.items)
        : asObject(schema.properties)?.[step];
    if (child !== undefined) return typesOf(child, below, root, depth);
  }
  const own = step === undefined ? schema : {};
  const named = [own.type].flat().filter((type) => typeof type === 'string');
  if (named.length > 0) return named.map((type) => (type === 'integer' ? 'number' : type));
  const steps = asString(schema.$ref)?.split('/').slice(1);
  const target = steps?.reduce((parent, step) => asObject(parent)?.[step], root);
  const branches = [schema.anyOf, schema.oneOf, schema.allOf].flatMap((list) => asArray(list).slice(0, 16));
  return [
    ...[...asArray(own.enum), ...('const' in own ? [own.const] : [])].map(jsonType),
    ...[target, ...branches].flatMap((branch) => typesOf(branch, path, root, depth + 1)),
  ];
}

/** The types that the tool's schema allows at a path of its arguments. None where that is not known. */
export function allowedTypes(state: ScanState, call: Call, path: ArgumentPath): string[] {
  const root = state.tools?.get(call.name)?.schema;
  return typesOf(root, path, root);
}

/** `undefined` where the text spells nothing but itself. */
export function spelledValue(text: string): unknown {
  return PYTHON_WORDS.has(text.trim()) ? PYTHON_WORDS.get(text.trim()) : parseJson(text);
}

function isGoodGuess(key: string, text: string, spelled: unknown): boolean {
  if (FREE_TEXT.test(key.replace(/(?<=[a-z])(?=[A-Z])|-/g, '_').toLowerCase()) || text !== text.trim())
    return false;
  // `1.10` and a long ID would lose digits.
  return typeof spelled === 'number'
    ? String(spelled) === text.replace(/^(-?\d+)\.0$/, '$1')
    : text !== 'None';
}

/** Puts the values inside a list or an object in its place, so that rules reach them. */
function openUp(call: Call, value: ArgumentValue): void {
  const inner = new ScanState();
  const { values, problems } = inner.openCall();
  const indent = value.text.length - value.text.trimStart().length;
  inner.cursor.feed(value.text.slice(indent));
  inner.cursor.ended = true;
  scanJsonValue(inner, value.path, () => undefined).next();
  const shift = value.start + indent;
  call.values.pop();
  for (const part of values) {
    moveValue(part, shift);
    call.values.push(part);
  }
  for (const problem of problems)
    call.problems.push({ ...problem, start: problem.start + shift, end: problem.end + shift });
}

/** What the call's last value, which has just closed, stands for. `isJson` is the dialect's own word on that. */
export function settleBareValue(
  state: ScanState,
  call: Call,
  value: ArgumentValue,
  isJson: boolean,
): unknown {
  const key = String(value.path.findLast((step) => typeof step === 'string'));
  const spelled = spelledValue(value.text);
  if (spelled === undefined && isJson) {
    state.problem('invalid-json', `marks ${quote(key)} as JSON, which it is not`, value.start, value.end);
  }
  if (spelled === undefined || (typeof spelled === 'string' && !isJson)) return value.text;
  const types = allowedTypes(state, call, value.path);
  const known = isJson || types.length > 0;
  const fits = isJson || !types.includes('string') || types.includes(jsonType(spelled));
  if (!(known ? fits : isGoodGuess(key, value.text, spelled))) return value.text;
  if (typeof spelled === 'string' || (typeof spelled === 'object' && spelled !== null)) openUp(call, value);
  else if (known) value.type = 'literal';
  return spelled;
}
