/** `call:NAME{key:value}`, with bare keys, and strings that have a marker on each side and no escapes. */
import { quote } from '../../base/quote';
import { Markers } from '../cursor';
import type { CallSyntax } from '../dialect';
import { NO_PATH } from '../scan-state';
import { ArgumentWriter } from './argument-writer';
import { scanCallEnd } from './call-end';
import { scanJsonString } from './json-string';
import { scanMembers, unexpected, type Notation } from './notation';

const [OPEN, CLOSE, QUOTE, PREFIX] = ['<|tool_call>', '<tool_call|>', '<|"|>', 'call:'];
const CLOSERS = new Markers([CLOSE]);
const NAME_ENDS = new Markers(['{', '(', '<', '\n']);
const STRING_STOPS = new Markers([QUOTE, `}${CLOSE}`]);
const UNQUOTED_STOPS = new Markers([QUOTE, CLOSE, ',', '}', ']']);
const SINGLE_QUOTE = new Markers(["'"]);
const AFTER_STRING = /^\s*(?:[,:}\]\0]|<tool_call\|>)/;
const AFTER_LAST_CALL = /^\s*(?:\0|<\|tool_response>|<turn\|>)/;
const AFTER_UNQUOTED = /^(?:,\s*[\w-]+:|[}\]]+(?:,\s*[\w-]+:|\s*<tool_call\|>|\0)|<)/;

const GEMMA: Notation = {
  quotes: new Markers([QUOTE, '"', "'"]),
  *scanString(state, mark, onText) {
    const { cursor } = state;
    const onPlain = (text: string): void => onText(text, false);
    if (mark !== QUOTE) {
      state.forgivable(`has ${quote(mark)} where ${quote(QUOTE)} belongs`, cursor.offset - 1);
      if (mark === '"') return yield* scanJsonString(state, onText);
      return (yield* cursor.takeUntil(SINGLE_QUOTE, onPlain)) !== null;
    }
    for (;;) {
      const stop = yield* cursor.takeUntil(STRING_STOPS, onPlain);
      if (stop === null) return false;
      if (yield* cursor.lookAhead(stop === QUOTE ? AFTER_STRING : AFTER_LAST_CALL, stop.length)) {
        if (stop !== QUOTE) state.problem('malformed', `has a string with no closing ${quote(QUOTE)}`);
        return stop === QUOTE;
      }
      onPlain(cursor.take(stop.length));
    }
  },
  *scanUnquoted(state, value) {
    const { cursor } = state;
    const extend = (text: string): void => state.extendValue(value, text);
    const inList = typeof value.path.at(-1) === 'number';
    for (;;) {
      const stop = yield* cursor.takeUntil(UNQUOTED_STOPS, extend);
      if (stop === QUOTE) state.take(stop.length, 'syntax', value.path);
      if (stop === null || stop === QUOTE || inList || (yield* cursor.lookAhead(AFTER_UNQUOTED)))
        return stop !== null;
      extend(cursor.take(1));
    }
  },
};

export const gemmaCalls: CallSyntax = {
  openers: [OPEN],
  markers: [CLOSE, QUOTE],
  *beginsCall(state) {
    return (yield* state.cursor.lookAhead(/^\s*(?:call:|\0)/, OPEN.length)) !== null;
  },
  *scan(state, _, resume) {
    const call = state.openCall();
    state.take(OPEN.length, 'marker');
    yield* state.skipSpace('marker');
    const { text, stop } = yield* state.cursor.peekUntil(NAME_ENDS);
    const prefix = text.startsWith(PREFIX) || PREFIX.startsWith(text) ? text.slice(0, PREFIX.length) : '';
    if (prefix === '' && text !== '') state.problem('malformed', `has no ${quote(PREFIX)} before its name`);
    state.take(prefix.length, 'marker');
    state.takeName(call, text.slice(prefix.length).trimEnd());
    yield* state.skipSpace('marker');
    if (call.name === '') yield* unexpected(state, "the tool's name");
    if (stop === '{') call.closed = yield* scanMembers(state, GEMMA, NO_PATH, call.arguments);
    else if (call.name !== '') yield* unexpected(state, quote('{'));
    yield* scanCallEnd(state, CLOSERS, resume, call.closed);
    state.closeCall();
  },
  layout: { before: '', between: '', after: '' },
  write({ name }, emit) {
    emit(OPEN + PREFIX, false);
    emit(name, true);
    emit('{', false);
    return new ArgumentWriter(emit, {
      beforeKey: (first) => (first ? '' : ','),
      beforeValue: (isString) => (isString ? `:${QUOTE}` : ':'),
      afterValue: (isString) => (isString ? QUOTE : ''),
      nestedQuote: QUOTE,
      closer: `}${CLOSE}`,
    });
  },
};
