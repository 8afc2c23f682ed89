/** XML-like calls: a tag that names the tool, then a tag for each argument, whose value is bare text. */
import { quote } from '../../base/quote';
import { escapeRegExp, Markers, type Scanning } from '../cursor';
import type { CallSyntax } from '../dialect';
import { setMember, type ScanState } from '../scan-state';
import type { Call } from '../types';
import { ArgumentWriter, JSON_TYPES } from './argument-writer';
import { settleBareValue } from './bare-value';
import { scanJsonArguments } from './json';
import { TaggedValues, type TaggedForm } from './tagged-value';

const ATTRIBUTES = /[\w ="]*/y;

/** Reports that `wanted` is missing here, unless the text merely ends. */
export function* missing(state: ScanState, wanted: string, expected: readonly string[]): Scanning<false> {
  const { cursor } = state;
  const next = yield* cursor.markerAhead(new Markers([...expected, ...state.endOfTurn]), 0);
  if (next !== null && (next.marker === '' || state.endOfTurn.includes(next.marker))) return false;
  const found = /^[^][^\n<]*/.exec(yield* cursor.peek(30))?.[0] ?? '';
  state.problem(
    'malformed',
    `has ${quote(found)} where ${wanted} belongs`,
    cursor.offset,
    cursor.offset + found.length,
  );
  return false;
}

function keyEnds({ key }: TaggedForm): string[] {
  return [...new Set([...(key.typedEnd ? JSON_TYPES.map(key.typedEnd) : []), key.end])];
}

export function* scanName(state: ScanState, call: Call, form: Pick<TaggedForm, 'call'>): Scanning<boolean> {
  const { nameEnd, attributes } = form.call;
  yield* state.skipSpace('marker');
  const { text, stop } = yield* state.cursor.peekUntil(
    new Markers([nameEnd.charAt(0), '<', '>', '{', '(', '\n']),
  );
  state.takeName(call, text.trimEnd());
  if (call.name === '') return yield* missing(state, "the tool's name", []);
  if (nameEnd === '') return stop !== null;
  if ((yield* state.takeMarker(new Markers([nameEnd]))) === null)
    return yield* missing(state, quote(nameEnd), [nameEnd]);
  if (attributes === undefined) return true;
  yield* state.cursor.takeWhile(ATTRIBUTES, () => state.label('marker'));
  if ((yield* state.takeMarker(new Markers([attributes.end]))) !== null) return true;
  return yield* missing(state, quote(attributes.end), [attributes.end]);
}

function* scanArgument(
  state: ScanState,
  call: Call,
  form: TaggedForm,
  values: TaggedValues,
): Scanning<boolean> {
  const { cursor } = state;
  const start = cursor.offset;
  const ends = keyEnds(form);
  state.take(form.key.open.length, 'syntax');
  const { text: key } = yield* cursor.peekUntil(new Markers([form.key.end.charAt(0), '<', '>', '\n']));
  const path = [key];
  state.take(key.length, 'key', path);
  const end = yield* state.takeMarker(new Markers(ends), 'syntax', path);
  if (end === null) return yield* missing(state, quote(form.key.end), ends);
  if (Object.hasOwn(call.arguments, key))
    state.problem('duplicate-key', `gives ${quote(key)} twice`, start, cursor.offset);
  const { open } = form.value;
  if (open !== undefined) {
    yield* state.skipSpace('syntax', path);
    const opened = yield* state.takeMarker(new Markers([open]), 'syntax', path);
    if (opened === null) return yield* missing(state, quote(open), [open]);
  }
  const value = state.openValue(path, end === form.key.typedEnd?.('string') ? 'string' : 'untyped');
  const store = (): void => setMember(call.arguments, key, value.text);
  store();
  yield* values.scan(value, store);
  if (value.closed && value.type === 'untyped') {
    setMember(call.arguments, key, settleBareValue(state, call, value, end !== form.key.end));
  }
  return value.closed;
}

function* scanJsonBlock(
  state: ScanState,
  call: Call,
  tags: { open: string; close: string },
): Scanning<boolean> {
  state.take(tags.open.length, 'syntax');
  yield* state.skipSpace('syntax');
  if (!(yield* scanJsonArguments(state, call))) return false;
  yield* state.skipSpace('syntax');
  const closer = yield* state.takeMarker(new Markers([tags.close]), 'syntax');
  return closer !== null || (yield* missing(state, quote(tags.close), [tags.close]));
}

/** Reads through the call's closer. False where the call broke or the text ended inside a tag. */
function* scanArguments(state: ScanState, call: Call, form: TaggedForm, wrapped: boolean): Scanning<boolean> {
  const { key, value, wrapper, json } = form;
  const values = new TaggedValues(state, form, wrapped);
  const tags = new Markers([
    key.open,
    json?.open ?? '',
    value.close,
    form.call.close,
    ...(wrapper?.close ?? []),
    ...state.endOfTurn,
  ]);
  for (;;) {
    yield* state.skipSpace('syntax');
    const tag = yield* state.cursor.peekMarker(tags);
    // With no wrapper the call's closer is the last of the turn, which a stop string may have cut off.
    if (!wrapper && call.values.length > 0 && (yield* state.cursor.peek()) === '') return true;
    if (tag === null) return yield* missing(state, `an argument or ${quote(form.call.close)}`, tags.all);
    if (tag === key.open) {
      if (!(yield* scanArgument(state, call, form, values))) return false;
    } else if (tag === json?.open) {
      if (!(yield* scanJsonBlock(state, call, json))) return false;
    } else if (tag === value.close) {
      state.forgivable(
        `has ${quote(tag)} once too often`,
        state.cursor.offset,
        state.cursor.offset + tag.length,
      );
      state.take(tag.length, 'syntax');
    } else {
      if (tag === form.call.close) state.take(tag.length, 'marker');
      else if (!state.endOfTurn.includes(tag)) state.forgivable(`has no ${quote(form.call.close)}`);
      return true;
    }
  }
}

function* scanCall(state: ScanState, form: TaggedForm, opener: string, resume: Markers): Scanning<void> {
  const { wrapper, call: tags } = form;
  const { cursor } = state;
  const wrapped = wrapper !== undefined && (opener !== tags.open || state.inSection);
  const call = state.openCall();
  if (opener !== tags.open && !wrapper?.shared) {
    state.take(opener.length, 'marker');
    yield* state.skipSpace('marker');
  } else if (wrapper && !wrapped) state.forgivable(`has no ${quote(wrapper.open[0] ?? '')} before it`);
  call.closed =
    (yield* state.takeMarker(new Markers([tags.open]))) === null
      ? yield* missing(state, quote(tags.open), [tags.open])
      : (yield* scanName(state, call, form)) && (yield* scanArguments(state, call, form, wrapped));
  if (!call.closed) {
    const stops = new Markers([...resume.all, tags.open, tags.close]);
    if ((yield* cursor.takeUntil(stops, () => state.label('syntax'))) === tags.close)
      state.take(tags.close.length, 'marker');
  }
  if (wrapper && !wrapper.shared) {
    yield* state.skipSpace('marker');
    yield* state.takeMarker(new Markers(wrapper.close));
  }
  state.closeCall();
}

export function tagged(form: TaggedForm): CallSyntax {
  const { wrapper, call, key, value, json, layout, markers: others = [] } = form;
  const outerMarkers = [...(wrapper?.close ?? [call.close]), ...others];
  const inner = [call.open, call.close, key.open, ...keyEnds(form), value.open ?? '', value.close];
  if (json) inner.push(json.open, json.close);
  const nextTag = [key.open, call.close, ...(json ? [json.open] : [])].map(escapeRegExp).join('|');
  const attributes = call.attributes ? ATTRIBUTES.source + escapeRegExp(call.attributes.end) : '';
  const afterCallOpen = new RegExp(
    `^\\s*[\\w.:-]+${escapeRegExp(call.nameEnd)}${attributes}\\s*(?:${nextTag})`,
  );
  const callOpeners = new Markers([call.open]);
  const [open, close] = wrapper
    ? [(wrapper.open[0] ?? '') + layout, layout + (wrapper.close[0] ?? '')]
    : ['', ''];
  const shared = wrapper?.shared ?? false;
  const padding = value.padded === 'always' ? '\n' : '';
  return {
    openers: wrapper?.open ?? [call.open],
    weakOpeners: wrapper ? [call.open] : [],
    markers: [...new Set([...outerMarkers, ...inner])].filter(Boolean),
    outerMarkers,
    *beginsCall(state, opener) {
      if (opener !== call.open) return (yield* state.cursor.markerAhead(callOpeners, opener.length)) !== null;
      if (state.inSection && !state.afterProse) return true;
      return (yield* state.cursor.lookAhead(afterCallOpen, opener.length)) !== null;
    },
    *scan(state, opener, resume) {
      if (shared && opener !== call.open) {
        state.take(opener.length, 'marker');
        state.inSection = true;
        yield* state.skipSpace('marker');
        if (yield* state.cursor.markerAhead(new Markers([call.open, ...resume.all]), 0)) return;
      }
      yield* scanCall(state, form, opener, resume);
    },
    layout: { before: shared ? open : '', between: layout, after: shared ? close : '' },
    write({ name, index }, emit) {
      emit((shared ? '' : open) + call.open, false);
      emit(name, true);
      const rest = call.attributes ? call.attributes.write(index) + call.attributes.end : '';
      emit(call.nameEnd + rest + layout, false);
      return new ArgumentWriter(emit, {
        beforeKey: () => key.open,
        beforeValue: (type) =>
          (key.typedEnd?.(type) ?? key.end) + (value.open ? layout + value.open : padding),
        afterValue: () => padding + value.close + layout,
        closer: call.close + (shared ? '' : close),
      });
    },
  };
}
