/** `call:NAME{key:value}`, with bare keys, and strings that have a marker on each side and no escapes. */
import { quote } from '../../base/quote';
import { escapeRegExp, Markers } from '../cursor';
import type { CallSyntax } from '../dialect';
import { NO_PATH } from '../scan-state';
import { ArgumentWriter } from './argument-writer';
import { scanCallEnd } from './call-end';
import { scanJsonString } from './json-string';
import { scanMembers, unexpected, type Notation } from './notation';

interface GemmaForm {
  open: string;
  close: string;
  /** On each side of a string. */
  quote: string;
  endOfTurn: readonly string[];
}

const PREFIX = 'call:';
const NAME_ENDS = new Markers(['{', '(', '<', '\n']);
const SINGLE_QUOTE = new Markers(["'"]);

function notationOf(form: GemmaForm): Notation {
  const close = escapeRegExp(form.close);
  const stringStops = new Markers([form.quote, `}${form.close}`]);
  const unquotedStops = new Markers([form.quote, form.close, ',', '}', ']']);
  const afterString = new RegExp(String.raw`^\s*(?:[,:}\]\0]|${close})`);
  const afterLastCall = new RegExp(String.raw`^\s*(?:\0|${form.endOfTurn.map(escapeRegExp).join('|')})`);
  const afterUnquoted = new RegExp(String.raw`^(?:,\s*[\w-]+:|[}\]]+(?:,\s*[\w-]+:|\s*${close}|\0)|<)`);
  return {
    quotes: new Markers([form.quote, '"', "'"]),
    *scanString(state, mark, onText) {
      const { cursor } = state;
      const onPlain = (text: string): void => onText(text, false);
      if (mark !== form.quote) {
        state.forgivable(`has ${quote(mark)} where ${quote(form.quote)} belongs`, cursor.offset - 1);
        if (mark === '"') return yield* scanJsonString(state, onText);
        return (yield* cursor.takeUntil(SINGLE_QUOTE, onPlain)) !== null;
      }
      for (;;) {
        const stop = yield* cursor.takeUntil(stringStops, onPlain);
        if (stop === null) return false;
        if (yield* cursor.lookAhead(stop === form.quote ? afterString : afterLastCall, stop.length)) {
          if (stop !== form.quote)
            state.problem('malformed', `has a string with no closing ${quote(form.quote)}`);
          return stop === form.quote;
        }
        onPlain(cursor.take(stop.length));
      }
    },
    *scanUnquoted(state, value) {
      const { cursor } = state;
      const extend = (text: string): void => state.extendValue(value, text);
      const inList = typeof value.path.at(-1) === 'number';
      for (;;) {
        const stop = yield* cursor.takeUntil(unquotedStops, extend);
        if (stop === form.quote) state.take(stop.length, 'syntax', value.path);
        if (stop === null || stop === form.quote || inList || (yield* cursor.lookAhead(afterUnquoted)))
          return stop !== null;
        extend(cursor.take(1));
      }
    },
  };
}

export function gemmaCalls(form: GemmaForm): CallSyntax {
  const notation = notationOf(form);
  const closers = new Markers([form.close]);
  return {
    openers: [form.open],
    markers: [form.close, form.quote],
    *beginsCall(state) {
      return (yield* state.cursor.lookAhead(/^\s*(?:call:|\0)/, form.open.length)) !== null;
    },
    *scan(state, _, resume) {
      const call = state.openCall();
      state.take(form.open.length, 'marker');
      yield* state.skipSpace('marker');
      const { text, stop } = yield* state.cursor.peekUntil(NAME_ENDS);
      const prefix = text.startsWith(PREFIX) || PREFIX.startsWith(text) ? text.slice(0, PREFIX.length) : '';
      if (prefix === '' && text !== '') state.problem('malformed', `has no ${quote(PREFIX)} before its name`);
      state.take(prefix.length, 'marker');
      state.takeName(call, text.slice(prefix.length).trimEnd());
      yield* state.skipSpace('marker');
      if (call.name === '') yield* unexpected(state, "the tool's name");
      if (stop === '{') call.closed = yield* scanMembers(state, notation, NO_PATH, call.arguments);
      else if (call.name !== '') yield* unexpected(state, quote('{'));
      yield* scanCallEnd(state, closers, resume, call.closed);
      state.closeCall();
    },
    layout: { before: '', between: '', after: '' },
    write({ name }, emit) {
      emit(form.open + PREFIX, false);
      emit(name, true);
      emit('{', false);
      return new ArgumentWriter(emit, {
        beforeKey: (first) => (first ? '' : ','),
        beforeValue: (type) => (type === 'string' ? `:${form.quote}` : ':'),
        afterValue: (isString) => (isString ? form.quote : ''),
        nestedQuote: form.quote,
        closer: `}${form.close}`,
      });
    },
  };
}
