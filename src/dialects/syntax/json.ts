/** Arguments as JSON. Each function gives false where the JSON broke or the text ended. */
import { isObject, parseJson } from '../../base/json';
import { MAX_NESTING } from '../../base/limits';
import { quote } from '../../base/quote';
import type { Scanning } from '../cursor';
import { NO_PATH, setMember, type ScanState } from '../scan-state';
import type { ArgumentPath, Call, SpanKind } from '../types';
import { pathLabel } from '../values';
import { scanJsonString } from './json-string';

const LITERAL = /[\w.+-]*/y;
type StoreValue = (value: unknown) => void;

function* unexpected(state: ScanState, wanted: string): Scanning<false> {
  const found = yield* state.cursor.peek();
  if (found !== '') state.problem('invalid-json', `has ${quote(found)} where JSON needs ${wanted}`);
  return false;
}

function* expect(state: ScanState, text: string, kind: SpanKind, path: ArgumentPath): Scanning<boolean> {
  yield* state.skipSpace(kind, path);
  if ((yield* state.cursor.peek()) !== text) return yield* unexpected(state, quote(text));
  state.take(1, kind, path);
  return true;
}

/** Reads a string that is no argument's value, from its opening quote. */
export function* scanWord(
  state: ScanState,
  around: SpanKind,
  path: ArgumentPath,
  label: (text: string) => void,
): Scanning<string | null> {
  if (!(yield* expect(state, '"', around, path))) return null;
  let word = '';
  const closed = yield* scanJsonString(state, (text) => (word += text));
  label(word);
  state.take(1, around, path);
  return closed ? word : null;
}

/** Reads the items between a bracket, which stands here, and `closer`. */
export function* scanItems(
  state: ScanState,
  closer: string,
  kind: SpanKind,
  path: ArgumentPath,
  scanItem: () => Scanning<boolean>,
): Scanning<boolean> {
  state.take(1, kind, path);
  for (let first = true; ; first = false) {
    yield* state.skipSpace(kind, path);
    if ((yield* state.cursor.peek()) === closer) {
      if (!first) state.problem('invalid-json', `has a comma before ${quote(closer)}`);
      break;
    }
    if (!(yield* scanItem())) return false;
    yield* state.skipSpace(kind, path);
    const next = yield* state.cursor.peek();
    if (next === closer) break;
    if (next !== ',') return yield* unexpected(state, `a comma or ${quote(closer)}`);
    state.take(1, kind, path);
  }
  state.take(1, kind, path);
  return true;
}

export function* scanColon(state: ScanState, kind: SpanKind, path: ArgumentPath): Scanning<boolean> {
  if (!(yield* expect(state, ':', kind, path))) return false;
  yield* state.skipSpace(kind, path);
  return true;
}

function scanObject(state: ScanState, path: ArgumentPath, store: StoreValue): Scanning<boolean> {
  const object: Record<string, unknown> = {};
  store(object);
  return scanItems(state, '}', 'syntax', path, function* () {
    const start = state.cursor.offset;
    let memberPath = path;
    const key = yield* scanWord(state, 'syntax', path, (word) => {
      memberPath = [...path, word];
      state.label('key', memberPath);
    });
    if (key === null) return false;
    if (Object.hasOwn(object, key)) {
      state.problem(
        'duplicate-key',
        `gives ${quote(pathLabel(memberPath))} twice`,
        start,
        state.cursor.offset,
      );
    }
    if (!(yield* scanColon(state, 'syntax', memberPath))) return false;
    return yield* scanJsonValue(state, memberPath, (value) => setMember(object, key, value));
  });
}

function scanArray(state: ScanState, path: ArgumentPath, store: StoreValue): Scanning<boolean> {
  const array: unknown[] = [];
  store(array);
  return scanItems(state, ']', 'syntax', path, () => {
    const index = array.length;
    return scanJsonValue(state, [...path, index], (value) => (array[index] = value));
  });
}

function* scanString(state: ScanState, path: ArgumentPath, store: StoreValue): Scanning<boolean> {
  state.take(1, 'syntax', path);
  const value = state.openValue(path, 'string');
  store('');
  value.closed = yield* scanJsonString(state, (text, escaped) => {
    state.extendValue(value, text, escaped);
    store(value.text);
  });
  state.take(1, 'syntax', path);
  return value.closed;
}

function* scanLiteral(state: ScanState, path: ArgumentPath, store: StoreValue): Scanning<boolean> {
  if (!/[\w.+-]/.test(yield* state.cursor.peek())) return yield* unexpected(state, 'a value');
  const value = state.openValue(path, 'literal');
  yield* state.cursor.takeWhile(LITERAL, (text) => state.extendValue(value, text));
  const parsed = parseJson(value.text);
  // Nothing has to follow a word that is the whole of the arguments.
  value.closed = (yield* state.cursor.peek()) !== '' || (path.length === 0 && parsed !== undefined);
  store(parsed === undefined ? value.text : parsed);
  if (parsed === undefined && value.closed) {
    state.problem(
      'invalid-json',
      `has ${quote(value.text)} where JSON needs a value`,
      value.start,
      value.end,
    );
  }
  return value.closed;
}

export function* scanJsonValue(state: ScanState, path: ArgumentPath, store: StoreValue): Scanning<boolean> {
  if (path.length > MAX_NESTING) {
    state.problem('malformed', `nests deeper than the limit of ${MAX_NESTING} levels`);
    return false;
  }
  const first = yield* state.cursor.peek();
  if (first === '{') return yield* scanObject(state, path, store);
  if (first === '[') return yield* scanArray(state, path, store);
  if (first === '"') return yield* scanString(state, path, store);
  return yield* scanLiteral(state, path, store);
}

/** Reads a call's whole arguments into it. */
export function* scanJsonArguments(state: ScanState, call: Call): Scanning<boolean> {
  const start = state.cursor.offset;
  let result: unknown;
  const whole = yield* scanJsonValue(state, NO_PATH, (value) => {
    result = value;
    if (isObject(value)) call.arguments = value;
  });
  if (whole && !isObject(result)) {
    const inner = typeof result === 'string' ? parseJson(result) : undefined;
    if (isObject(inner)) call.arguments = inner;
    else state.problem('invalid-json', 'has arguments that are not an object', start, state.cursor.offset);
  }
  return whole;
}
