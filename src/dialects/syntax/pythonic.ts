/** Calls as Python writes them: `[name(key="value"), …]`. */
import { Markers, type Scanning } from '../cursor';
import type { CallSyntax } from '../dialect';
import { NO_PATH, type ScanState } from '../scan-state';
import { ArgumentWriter } from './argument-writer';
import { scanCallEnd } from './call-end';
import type { OnText } from './json-string';
import { scanMembers, unexpected, type Notation } from './notation';

const ESCAPES: Readonly<Record<string, string>> = {
  '\\': '\\',
  '"': '"',
  "'": "'",
  '\n': '',
  b: '\b',
  f: '\f',
  n: '\n',
  r: '\r',
  t: '\t',
};
const HEX_DIGITS: Readonly<Record<string, number>> = { x: 2, u: 4, U: 8 };
const NAME_ENDS = new Markers(['(', '<', ']', ',', ' ', '\n']);

/** With no marker, a list must show a keyword argument to be a call. */
export const PYTHON_LIST_START = /^\s*\[\s*(?<name>[A-Za-z_][\w.-]*)\(\s*(?:\)\s*[,\]]|\w+\s*=[^=])/;

function* scanEscape({ cursor }: ScanState, onText: OnText): Scanning<void> {
  const letter = (yield* cursor.peek(2)).charAt(1);
  const count = HEX_DIGITS[letter] ?? 0;
  const digits = (yield* cursor.peek(2 + count)).slice(2);
  const code = digits.length === count && /^[\da-f]+$/i.test(digits) ? parseInt(digits, 16) : Infinity;
  const decoded = code <= 0x10ffff ? String.fromCodePoint(code) : ESCAPES[letter];
  // Python keeps the backslash of an escape that it does not know.
  const taken = cursor.take(decoded === undefined ? 1 : 2 + count);
  onText(decoded ?? taken, decoded !== undefined);
}

const QUOTES = ['"', "'", '"""', "'''"];
const STRING_STOPS = new Map(QUOTES.map((quote) => [quote, new Markers([quote, '\\'])]));

const PYTHON: Notation = {
  quotes: new Markers(QUOTES),
  *scanString(state, quote, onText) {
    const stops = STRING_STOPS.get(quote) ?? PYTHON.quotes;
    for (;;) {
      const stop = yield* state.cursor.takeUntil(stops, (text) => onText(text, false));
      if (stop !== '\\') return stop !== null;
      yield* scanEscape(state, onText);
    }
  },
};

/** Reads one call, and leaves it open. `suffix` follows the name and is no part of it. */
export function* scanPythonCall(state: ScanState, suffix = ''): Scanning<boolean> {
  const call = state.openCall();
  const { text, stop } = yield* state.cursor.peekUntil(NAME_ENDS);
  state.takeName(call, text.slice(0, text.length - suffix.length));
  state.take(suffix.length, 'marker');
  if (text === '' || stop !== '(')
    return yield* unexpected(state, text === '' ? "the tool's name" : 'a parenthesis');
  call.closed = yield* scanMembers(state, PYTHON, NO_PATH, call.arguments);
  return call.closed;
}

export function pythonic(form: { open: string; close: string }): CallSyntax {
  const closers = new Markers([form.close]);
  return {
    openers: [form.open],
    weakOpeners: ['['],
    markers: [form.close],
    *beginsCall(state, opener) {
      if (opener === form.open) return /^\[?$/.test(yield* state.cursor.peekPastSpace(opener.length));
      if (state.afterProse || state.inReasoning || state.tools?.size === 0) return false;
      return (yield* state.cursor.lookAhead(PYTHON_LIST_START)) !== null;
    },
    *scan(state, opener, resume) {
      const { cursor } = state;
      if (opener === form.open) state.take(opener.length, 'marker');
      yield* state.skipSpace('marker');
      if ((yield* cursor.peek()) === '[') state.take(1, 'marker');
      let whole = true;
      for (let more = true; more;) {
        yield* state.skipSpace('marker');
        if (/^[\]<]?$/.test(yield* cursor.peek())) break;
        state.closeCall();
        whole = yield* scanPythonCall(state);
        more = whole && (yield* cursor.peekPastSpace()) === ',';
        yield* state.skipSpace('marker');
        if (more) state.take(1, 'marker');
      }
      if (whole && (yield* cursor.peek()) === ']') state.take(1, 'marker');
      if (opener === form.open || !whole) yield* scanCallEnd(state, closers, resume, whole);
      state.closeCall();
    },
    layout: { before: `${form.open}[`, between: ', ', after: `]${form.close}` },
    write({ name }, emit) {
      emit(name, true);
      emit('(', false);
      return new ArgumentWriter(emit, {
        beforeKey: (first) => (first ? '' : ', '),
        beforeValue: (type) => (type === 'string' ? '="' : '='),
        afterValue: (isString) => (isString ? '"' : ''),
        keepsEscapes: true,
        closer: ')',
      });
    },
  };
}
