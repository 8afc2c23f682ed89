/** A JSON object that holds both the tool's name and its arguments. */
import { quote } from '../../base/quote';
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
  /** Openers that prose uses too, each with its closer. `{` stands for none. */
  unmarked?: Readonly<Record<string, string>>;
  /** The family's other markers. */
  markers?: readonly string[];
  /** For a family that puts all calls in one JSON list: the brackets with their layout. */
  list?: { open: string; close: string };
  id?: { key: string; first: boolean; of(call: { id: string; index: number }): string };
  /** Without these, the tool's name is the key of its arguments. */
  nameKey?: string;
  argumentsKey?: string;
  /** Layout inside the markers, and between two calls. */
  padding?: string;
  between: string;
}

/** A call up to its first argument. A tool's definition starts alike, and goes on with a schema. */
export const ENVELOPE_START =
  /^\s*\{\s*(?:"type"\s*:\s*"function"\s*,\s*)?"name"\s*:\s*"(?<name>[\w.:-]+)"\s*,\s*"(?<key>arguments|parameters)"\s*:\s*\{\s*(?:[}\0]|"(?!type"|properties")[^"]*["\0]|"type"\s*:\s*(?:[^"\s]|"(?!object")[^"]*["\0]))/;
const ARGUMENT_KEYS = ['arguments', 'parameters'];
const ID_KEYS = ['id', 'tool_call_id'];

function scanName(state: ScanState, call: Call): Scanning<string | null> {
  const start = state.cursor.offset + 1;
  return scanWord(state, 'marker', NO_PATH, (word) => {
    call.name = word;
    call.nameRange = { start, end: state.cursor.offset };
    state.label('name');
  });
}

/** Adds the member's key to `keys`. */
function* scanMember(state: ScanState, call: Call, form: JsonEnvelope, keys: string[]): Scanning<boolean> {
  const asMarker = (): void => state.label('marker');
  const key = yield* form.nameKey ? scanWord(state, 'marker', NO_PATH, asMarker) : scanName(state, call);
  if (key === null || !(yield* scanColon(state, 'marker', NO_PATH))) return false;
  keys.push(key);
  if (key === form.nameKey) return (yield* scanName(state, call)) !== null;
  if (!form.nameKey || ARGUMENT_KEYS.includes(key)) return yield* scanJsonArguments(state, call);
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
  const keys: string[] = [];
  const members = { areWhole: false };
  call.closed = yield* scanItems(state, '}', 'marker', NO_PATH, function* () {
    return (members.areWhole = yield* scanMember(state, call, form, keys));
  });
  const problem = call.problems.at(-1);
  if (
    !call.closed &&
    members.areWhole &&
    call.name !== '' &&
    call.values.length > 0 &&
    problem &&
    !form.list
  ) {
    // Only the envelope's own brace is missing, and the marker shows that nothing was cut off.
    call.closed = (yield* state.cursor.markerAhead(new Markers(form.close), 0)) !== null;
    if (call.closed) problem.forgivable = true;
  }
  if (call.closed && call.name === '') state.problem('malformed', 'names no tool', call.start, call.end);
  else if (call.closed && form.nameKey && !keys.some((key) => ARGUMENT_KEYS.includes(key))) {
    const stray = keys.find((key) => ![form.nameKey, 'type', ...ID_KEYS].includes(key));
    const message = `has ${quote(stray ?? '')} in place of ${quote(form.argumentsKey ?? '')}`;
    if (stray !== undefined) state.problem('malformed', message, call.start, call.end);
  }
  return call.closed;
}

/** Reads one call after another, from inside the list's bracket through its closer. */
function* scanList(state: ScanState, form: JsonEnvelope, closers: Markers, resume: Markers): Scanning<void> {
  const ends = new Markers([']', ...closers.all, ...state.endOfTurn]);
  state.take(1, 'marker');
  yield* state.skipSpace('marker');
  let whole = true;
  while (whole && (yield* state.cursor.markerAhead(ends, 0)) === null) {
    const previous = state.call;
    state.closeCall();
    whole = yield* scanEnvelope(state, state.openCall(), form);
    if (!whole && previous && state.call?.start === state.cursor.offset) {
      // What follows the last call is no call of its own.
      state.calls.pop();
      state.call = previous;
      whole = true;
      break;
    }
    yield* state.skipSpace('marker');
    const next = whole ? yield* state.cursor.peek() : '';
    if (next === '{') state.problem('invalid-json', 'has no comma between it and the next call');
    if (next === ',') state.take(1, 'marker');
    yield* state.skipSpace('marker');
  }
  const closed = whole && (yield* state.cursor.peek()) === ']';
  if (closed) state.take(1, 'marker');
  yield* scanCallEnd(state, closed ? closers : new Markers([...closers.all, ']']), resume, whole);
}

/** Whether an opener that prose also uses is followed by what can only be a call. */
function* beginsUnmarkedCall(state: ScanState, opener: string, form: JsonEnvelope): Scanning<boolean> {
  const tagged = opener.startsWith('<');
  if (state.inReasoning || (!tagged && (state.afterProse || state.tools?.size === 0))) return false;
  const found = yield* state.cursor.lookAhead(ENVELOPE_START, opener === '{' ? 0 : opener.length);
  if (found && state.calls.length > 0) return true;
  if (!found?.groups || found.groups.key !== form.argumentsKey)
    return state.tools?.has(found?.groups?.name ?? '') ?? false;
  return tagged || form.open.length === 0 || (state.tools?.has(found.groups.name ?? '') ?? true);
}

export function jsonEnvelope(form: JsonEnvelope): CallSyntax {
  const { padding = '', list, id, unmarked = {} } = form;
  const closers = new Markers(form.close);
  const [open, close] = [(form.open[0] ?? '') + padding, padding + (form.close[0] ?? '')];
  return {
    openers: form.open,
    weakOpeners: Object.keys(unmarked),
    markers: [...form.close, ...(form.markers ?? [])],
    *beginsCall(state, opener) {
      if (!form.open.includes(opener)) return yield* beginsUnmarkedCall(state, opener, form);
      return (list ? /^[[{]?$/ : /^\{?$/).test(yield* state.cursor.peekPastSpace(opener.length));
    },
    *scan(state, opener, resume) {
      const isList = (yield* state.cursor.peekPastSpace(opener.length)) === '[' && opener !== '{';
      const call = isList ? null : state.openCall();
      if (opener !== '{') state.take(opener.length, 'marker');
      yield* state.skipSpace('marker');
      const own = unmarked[opener];
      const ends = own === undefined ? closers : new Markers(own === '' ? [] : [own, ...form.close]);
      if (call) yield* scanCallEnd(state, ends, resume, yield* scanEnvelope(state, call, form));
      else yield* scanList(state, form, ends, resume);
      state.closeCall();
      if (opener === '{' && /[;,]/.test(yield* state.cursor.peekPastSpace())) {
        yield* state.skipSpace('marker');
        state.take(1, 'marker');
      }
    },
    layout: {
      before: list ? open + list.open : '',
      between: form.between,
      after: list ? list.close + close : '',
    },
    write(call, emit) {
      const member = id ? `"${id.key}": ${JSON.stringify(id.of(call))}` : '';
      emit(
        `${list ? '' : open}{${id?.first ? `${member}, ` : ''}"${form.nameKey ? `${form.nameKey}": "` : ''}`,
        false,
      );
      emit(JSON.stringify(call.name).slice(1, -1), true);
      emit(form.argumentsKey ? `", "${form.argumentsKey}": ` : '": ', false);
      return jsonWriter(emit, `${id && !id.first ? `, ${member}` : ''}}${list ? '' : close}`);
    },
  };
}
