/** Arguments that nest like JSON and are spelled otherwise. Each function gives false where they broke or the text ended. */
import { MAX_NESTING } from '../../base/limits';
import { quote } from '../../base/quote';
import type { Markers, Scanning } from '../cursor';
import { setMember, type ScanState } from '../scan-state';
import type { ArgumentPath, ArgumentValue } from '../types';
import { pathLabel } from '../values';
import { spelledValue } from './bare-value';
import type { OnText } from './json-string';

export interface Notation {
  quotes: Markers;
  /** Reads a string's inside, up to its closing quote. False if the text ended first. */
  scanString(state: ScanState, quote: string, onText: OnText): Scanning<boolean>;
  /** Reads the rest of a string that has no opening quote. */
  scanUnquoted?(state: ScanState, value: ArgumentValue): Scanning<boolean>;
}

type StoreValue = (value: unknown) => void;
const BARE_KEY = /[^\s:=,(){}[\]<"']*/y;
const BARE_WORD = /[\w.+-]*/y;

export function* unexpected(state: ScanState, wanted: string): Scanning<false> {
  const found = yield* state.cursor.peek();
  // The text may end inside a marker.
  const cutOff = found === '' || (found === '<' && (yield* state.cursor.lookAhead(/^<[^>]*\0/)) !== null);
  if (!cutOff) state.problem('malformed', `has ${quote(found)} where ${wanted} belongs`);
  return false;
}

function* scanItems(
  state: ScanState,
  path: ArgumentPath,
  closer: string,
  scanItem: () => Scanning<boolean>,
): Scanning<boolean> {
  state.take(1, 'syntax', path);
  for (;;) {
    yield* state.skipSpace('syntax', path);
    if ((yield* state.cursor.peek()) === closer) break;
    if (!(yield* scanItem())) return false;
    yield* state.skipSpace('syntax', path);
    const next = yield* state.cursor.peek();
    if (next === closer) break;
    if (next !== ',') return yield* unexpected(state, `a comma or ${quote(closer)}`);
    state.take(1, 'syntax', path);
  }
  state.take(1, 'syntax', path);
  return true;
}

/** Reads `{key: value}` or `(key=value)` into `object`, from the bracket that stands here. */
export function* scanMembers(
  state: ScanState,
  notation: Notation,
  path: ArgumentPath,
  object: Record<string, unknown>,
): Scanning<boolean> {
  const { cursor } = state;
  const [sign, closer] = (yield* cursor.peek()) === '(' ? ['=', ')'] : [':', '}'];
  return yield* scanItems(state, path, closer, function* () {
    const start = cursor.offset;
    const mark = yield* state.takeMarker(notation.quotes, 'syntax', path);
    let key = mark === null ? yield* cursor.takeWhile(BARE_KEY) : '';
    if (mark === null && key === '') return yield* unexpected(state, "an argument's name");
    const whole = mark === null || (yield* notation.scanString(state, mark, (text) => (key += text)));
    const memberPath = [...path, key];
    state.label('key', memberPath);
    if (!whole) return false;
    state.take(mark?.length ?? 0, 'syntax', memberPath);
    const end = cursor.offset;
    yield* state.skipSpace('syntax', memberPath);
    if ((yield* cursor.peek()) !== sign) return yield* unexpected(state, quote(sign));
    if (Object.hasOwn(object, key))
      state.problem('duplicate-key', `gives ${quote(pathLabel(memberPath))} twice`, start, end);
    state.take(1, 'syntax', memberPath);
    yield* state.skipSpace('syntax', memberPath);
    return yield* scanValue(state, notation, memberPath, (value) => setMember(object, key, value));
  });
}

function* scanBare(
  state: ScanState,
  notation: Notation,
  path: ArgumentPath,
  store: StoreValue,
): Scanning<boolean> {
  const { cursor } = state;
  const first = yield* cursor.peek();
  if (!(notation.scanUnquoted ? /[^,}\]<]/ : /[\w.+-]/).test(first))
    return yield* unexpected(state, 'a value');
  const value = state.openValue(path, 'literal');
  yield* cursor.takeWhile(BARE_WORD, (text) => state.extendValue(value, text));
  const next = yield* cursor.peekPastSpace();
  const spelled = spelledValue(value.text);
  store(spelled === undefined ? value.text : spelled);
  value.closed = next !== '';
  if (next === '' || (spelled !== undefined && (!notation.scanUnquoted || ',}]'.includes(next))))
    return value.closed;
  value.type = 'string';
  if (notation.scanUnquoted) value.closed = yield* notation.scanUnquoted(state, value);
  store(value.text);
  state.problem('malformed', `has no opening quote before ${quote(pathLabel(path))}`, value.start);
  return value.closed;
}

function* scanValue(
  state: ScanState,
  notation: Notation,
  path: ArgumentPath,
  store: StoreValue,
): Scanning<boolean> {
  if (path.length > MAX_NESTING) {
    state.problem('malformed', `nests deeper than the limit of ${MAX_NESTING} levels`);
    return false;
  }
  const first = yield* state.cursor.peek();
  if (first === '{') {
    const object = {};
    store(object);
    return yield* scanMembers(state, notation, path, object);
  }
  if (first === '[' || (first === '(' && !notation.scanUnquoted)) {
    const array: unknown[] = [];
    store(array);
    return yield* scanItems(state, path, first === '[' ? ']' : ')', () => {
      const index = array.length;
      return scanValue(state, notation, [...path, index], (value) => (array[index] = value));
    });
  }
  const mark = yield* state.takeMarker(notation.quotes, 'syntax', path);
  if (mark === null) return yield* scanBare(state, notation, path, store);
  const value = state.openValue(path, 'string');
  store('');
  value.closed = yield* notation.scanString(state, mark, (text, escaped) => {
    state.extendValue(value, text, escaped);
    store(value.text);
  });
  if (value.closed) state.take(mark.length, 'syntax', path);
  return value.closed;
}
