/** A marker, a header that names the tool, a second marker, then the arguments as JSON. */
import { quote } from '../../base/quote';
import { Markers, type Scanning } from '../cursor';
import { jsonWriter, type CallSyntax } from '../dialect';
import type { ScanState } from '../scan-state';
import type { Call } from '../types';
import { scanCallEnd } from './call-end';
import { scanJsonArguments } from './json';

export interface HeadedJson {
  /** The first spelling of each marker is the template's; the others are seen in reports. */
  sectionOpen?: readonly string[];
  sectionClose?: readonly string[];
  callOpen: string;
  /** Matches the start of a header. Needs the `d` flag and a `name` group, and may have an `id` group. */
  header: RegExp;
  writeHeader(call: { name: string; id: string; index: number }): { before: string; after: string };
  /** Fixed text that a header may hold. */
  headerParts?: readonly string[];
  argumentsOpen: string;
  /** Some of the family's models go straight from the name to the JSON. */
  argumentsOpenIsOptional?: true;
  callClose: readonly string[];
  /** Layout around the arguments, and between two calls. */
  padding?: string;
  between?: string;
}

/** Another marker, or one word and then a marker, the arguments or the end. */
const CALL_START = /^\s*(?:[\w.:-]+\s*)?[<[{\0]/;
/** A sentence that lists markers has a word between them too, and no arguments after them. */
const NEXT_IN_LIST = /^ [a-z]+ [<[][^\s>\]]+[>\]]\s*[^\s{]/;

/** A code fence is a marker only in its place. */
function isTag(marker: string): boolean {
  return /^[<[]/.test(marker);
}

function* scanHeader(state: ScanState, call: Call, form: HeadedJson, stops: Markers): Scanning<boolean> {
  const { cursor } = state;
  // The header is looked at whole before any of it is taken, since its pattern says where the name is.
  const { text: header, stop } = yield* cursor.peekUntil(stops);
  const match = form.header.exec(header);
  const [nameStart, nameEnd] = match?.indices?.groups?.name ?? [0, 0];
  call.name = match?.groups?.name ?? '';
  call.id = match?.groups?.id ?? null;
  call.nameRange = { start: cursor.offset + nameStart, end: cursor.offset + nameEnd };
  state.take(nameStart, 'marker');
  state.take(nameEnd - nameStart, 'name');
  state.take((match?.[0].length ?? 0) - nameEnd, 'marker');

  const rest = header.slice(match?.[0].length ?? 0);
  const cutOff =
    stop === null &&
    [form.argumentsOpen, ...(form.headerParts ?? [])].some((part) =>
      part.startsWith(rest.replace(/^:/, '').trimStart()),
    );
  const opensArguments = stop === form.argumentsOpen || (stop === '{' && form.argumentsOpenIsOptional);
  if (!cutOff && (rest !== '' || !opensArguments || call.name === '')) {
    const found = rest + (stop === form.argumentsOpen ? '' : (stop ?? ''));
    const wanted = call.name === '' ? "the tool's name" : quote(form.argumentsOpen);
    state.problem(
      'malformed',
      `has ${quote(found)} where ${wanted} belongs`,
      cursor.offset,
      cursor.offset + found.length,
    );
  }
  state.take(rest.length, 'marker');
  if (stop === form.argumentsOpen) state.take(stop.length, 'marker');
  return stop === form.argumentsOpen || stop === '{';
}

export function headedJson(form: HeadedJson): CallSyntax {
  const { sectionOpen = [], sectionClose = [], callOpen, callClose, padding = '' } = form;
  const closers = new Markers(callClose);
  const headerStops = new Markers([
    form.argumentsOpen,
    '{',
    callOpen,
    ...callClose.filter(isTag),
    ...sectionClose,
  ]);
  const callOpeners = new Markers([callOpen]);
  const markers = [...sectionClose, ...(form.headerParts ?? []), form.argumentsOpen, ...callClose];

  return {
    openers: [callOpen, ...sectionOpen],
    markers,
    outerMarkers: markers.filter(isTag),
    *beginsCall(state, opener) {
      const start = yield* state.cursor.lookAhead(CALL_START, opener.length);
      if (start === null) return false;
      return (
        !start[0].startsWith(' ') || (yield* state.cursor.lookAhead(NEXT_IN_LIST, opener.length)) === null
      );
    },
    *scan(state, opener, resume) {
      if (opener !== callOpen) {
        state.take(opener.length, 'marker');
        yield* state.skipSpace('marker');
        // Only a section that goes straight to a header, with no call marker, holds a call of its own.
        if (!/\w/.test(yield* state.cursor.peek())) return;
      }
      const call = state.openCall();
      if ((yield* state.takeMarker(callOpeners)) === null) {
        state.forgivable(`has no ${quote(callOpen)} before its name`);
      }
      if (yield* scanHeader(state, call, form, headerStops)) {
        yield* state.skipSpace('marker');
        call.closed = yield* scanJsonArguments(state, call);
      }
      yield* scanCallEnd(state, closers, resume, call.closed);
      state.closeCall();
    },
    layout: { before: sectionOpen[0] ?? '', between: form.between ?? '', after: sectionClose[0] ?? '' },
    write(call, emit) {
      const { before, after } = form.writeHeader(call);
      emit(callOpen + before, false);
      emit(call.name, true);
      emit(after + form.argumentsOpen + padding, false);
      return jsonWriter(emit, padding + (callClose[0] ?? ''));
    },
  };
}
