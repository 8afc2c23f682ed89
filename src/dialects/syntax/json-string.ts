import { quote } from '../../base/quote';
import type { Scanning } from '../cursor';
import type { ScanState } from '../scan-state';

// eslint-disable-next-line no-control-regex -- JSON forbids exactly these in a string
const PLAIN = /[^"\\\u0000-\u001f]*/y;
const ESCAPES: Readonly<Record<string, string>> = {
  '"': '"',
  '\\': '\\',
  '/': '/',
  b: '\b',
  f: '\f',
  n: '\n',
  r: '\r',
  t: '\t',
};

export type OnText = (text: string, escaped: boolean) => void;

function* scanEscape(state: ScanState, onText: OnText): Scanning<void> {
  const { cursor } = state;
  const pair = yield* cursor.peek(2);
  const simple = ESCAPES[pair.charAt(1)];
  const long = pair === '\\u' ? yield* cursor.peek(6) : '';
  if (simple !== undefined) {
    cursor.take(2);
    onText(simple, true);
  } else if (/^\\u[\da-f]{4}$/i.test(long)) {
    cursor.take(6);
    onText(String.fromCharCode(parseInt(long.slice(2), 16)), true);
  } else {
    const cutOff = pair.length < 2 || /^\\u[\da-f]{0,3}$/i.test(long);
    if (!cutOff) state.problem('invalid-json', `has the unknown escape ${quote(pair)}`);
    onText(cursor.take(1), false);
  }
}

/** Reads a string's inside, up to its closing quote. False if the text ended first. */
export function* scanJsonString(state: ScanState, onText: OnText): Scanning<boolean> {
  const { cursor } = state;
  const onPlain = (text: string): void => onText(text, false);
  for (;;) {
    yield* cursor.takeWhile(PLAIN, onPlain);
    const next = yield* cursor.peek();
    if (next === '' || next === '"') return next === '"';
    if (next === '\\') yield* scanEscape(state, onText);
    else {
      state.problem('invalid-json', `has an unescaped ${quote(next)} inside a string`);
      onPlain(cursor.take(1));
    }
  }
}
