/** A JSON object that holds both the tool's name and its arguments. */
import { Markers, type Scanning } from '../cursor';
import { jsonWriter, type CallSyntax } from '../dialect';
import { NO_PATH, type ScanState } from '../scan-state';
import type { Call } from '../types';
import { scanCallEnd } from './call-end';
import { scanColon, scanItems, scanJsonArguments, scanJsonValue, scanWord } from './json';

export interface JsonEnvelope {
  /** The first of each is the template's. */
  open: readonly string[];
  close: readonly string[];
  nameKey: string;
  argumentsKey: string;
  /** Layout inside the markers, and between two calls. */
  padding?: string;
  between: string;
}

const ARGUMENT_KEYS = ['arguments', 'parameters'];
const ID_KEYS = ['id', 'tool_call_id'];

function* scanMember(state: ScanState, call: Call, form: JsonEnvelope): Scanning<boolean> {
  const asMarker = (): void => {
    state.label('marker');
  };
  const key = yield* scanWord(state, 'marker', NO_PATH, asMarker);
  if (key === null || !(yield* scanColon(state, 'marker', NO_PATH))) return false;
  if (key === form.nameKey) {
    const start = state.cursor.offset + 1;
    const name = yield* scanWord(state, 'marker', NO_PATH, (word) => {
      call.name = word;
      call.nameRange = { start, end: state.cursor.offset };
      state.label('name');
    });
    return name !== null;
  }
  if (ARGUMENT_KEYS.includes(key)) return yield* scanJsonArguments(state, call);
  if ((yield* state.cursor.peek()) === '"') {
    const word = yield* scanWord(state, 'marker', NO_PATH, asMarker);
    if (ID_KEYS.includes(key)) call.id = word;
    return word !== null;
  }
  const argumentValues = call.values.length;
  const whole = yield* scanJsonValue(state, [key], () => undefined);
  call.values.length = argumentValues;
  return whole;
}

function* scanEnvelope(state: ScanState, call: Call, form: JsonEnvelope): Scanning<boolean> {
  const first = yield* state.cursor.peek();
  if (first !== '{') {
    if (first !== '') state.problem('malformed', 'does not start with a JSON object');
    return false;
  }
  call.closed = yield* scanItems(state, '}', 'marker', NO_PATH, () => scanMember(state, call, form));
  if (call.closed && call.name === '') state.problem('malformed', 'names no tool', call.start, call.end);
  return call.closed;
}

export function jsonEnvelope(form: JsonEnvelope): CallSyntax {
  const closers = new Markers(form.close);
  const padding = form.padding ?? '';
  return {
    openers: form.open,
    markers: form.close,
    *beginsCall(state, opener) {
      return /^\{?$/.test(yield* state.cursor.peekPastSpace(opener.length));
    },
    *scan(state, opener, resume) {
      const call = state.openCall();
      state.take(opener.length, 'marker');
      yield* state.skipSpace('marker');
      const whole = yield* scanEnvelope(state, call, form);
      yield* scanCallEnd(state, closers, resume, whole);
      state.closeCall();
    },
    layout: { before: '', between: form.between, after: '' },
    write(call, emit) {
      emit(`${form.open[0] ?? ''}${padding}{"${form.nameKey}": "`, false);
      emit(JSON.stringify(call.name).slice(1, -1), true);
      emit(`", "${form.argumentsKey}": `, false);
      return jsonWriter(emit, `}${padding}${form.close[0] ?? ''}`);
    },
  };
}
