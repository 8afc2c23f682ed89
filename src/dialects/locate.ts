/** Spans and calls for text that no dialect can read: the parsed message's parts, looked up in the text. */
import { quote } from '../base/quote';
import type { ClientCall, ClientMessage } from '../apis/message';
import type { Scanning } from './cursor';
import { NO_PATH, ScanState } from './scan-state';
import { scanJsonArguments } from './syntax/json';
import type { Call, Scan, Span, TextRange } from './types';
import { moveValue } from './values';

function* scanDelivered(state: ScanState, call: Call): Scanning<void> {
  yield* state.skipSpace('syntax');
  call.closed = yield* scanJsonArguments(state, call);
  yield* state.skipSpace('syntax');
  const start = state.cursor.offset;
  const stray = state.cursor.take(Infinity);
  state.label('syntax');
  if (call.closed && stray) {
    state.problem('invalid-json', `has ${quote(stray)} after its arguments`, start, state.cursor.offset);
  }
}

/** A call as the client received it, with offsets into its `arguments`. */
export function readClientCall(delivered: ClientCall, finished = true): { call: Call; spans: Span[] } {
  const state = new ScanState();
  const call = Object.assign(state.openCall(), { name: delivered.name, id: delivered.id || null });
  state.cursor.feed(delivered.arguments);
  state.cursor.ended = true;
  if (delivered.arguments.trim() === '') call.closed = finished;
  else scanDelivered(state, call).next();
  return { call, spans: state.spans };
}

const received = new WeakMap<ClientCall, { text: string; call: Call }>();

/** The same, read once for the several rules that ask. The result must not be changed. */
export function receivedCall(delivered: ClientCall): Call {
  const known = received.get(delivered);
  if (known?.text === delivered.arguments && known.call.name === delivered.name) return known.call;
  const { call } = readClientCall(delivered);
  received.set(delivered, { text: delivered.arguments, call });
  return call;
}

/** Each miss reads the rest of the text, so a message that has little to do with it must not go on trying. */
const MAX_MISSES = 200;

class Locator {
  readonly spans: Span[] = [];
  private misses = 0;

  constructor(private readonly text: string) {}

  get offset(): number {
    return this.spans.at(-1)?.end ?? 0;
  }

  find(part: string): number {
    const at = part === '' || this.misses > MAX_MISSES ? -1 : this.text.indexOf(part, this.offset);
    if (at === -1 && part !== '') this.misses++;
    return at;
  }

  add(span: Span): void {
    this.fillTo(span.start, span.kind === 'name' ? null : span.call);
    this.spans.push(span);
  }

  fillTo(end: number, call: number | null, kind: Span['kind'] = call === null ? 'marker' : 'syntax'): void {
    if (end > this.offset) this.spans.push({ kind, start: this.offset, end, call, path: NO_PATH });
  }

  /** An empty range where the part is not in the text. */
  place(part: string, span: Omit<Span, 'start' | 'end'>): TextRange {
    const start = this.find(part);
    if (start === -1) return { start: this.offset, end: this.offset };
    this.add({ ...span, start, end: start + part.length });
    return { start, end: start + part.length };
  }
}

function locateCall(locator: Locator, delivered: ClientCall, index: number, finished: boolean): Call {
  const { call, spans } = readClientCall(delivered, finished);
  call.nameRange = locator.place(call.name, { kind: 'name', call: index, path: NO_PATH });
  const shift = locator.find(delivered.arguments);
  if (shift !== -1) {
    for (const span of spans)
      locator.add({ ...span, call: index, start: span.start + shift, end: span.end + shift });
    for (const value of call.values) moveValue(value, shift);
    call.problems = call.problems.map((problem) => ({
      ...problem,
      start: problem.start + shift,
      end: problem.end + shift,
    }));
  } else {
    for (const value of call.values) {
      const key = value.path.at(-1);
      if (typeof key === 'string') locator.place(key, { kind: 'key', call: index, path: value.path });
      const spelled = delivered.arguments.slice(value.start, value.end);
      const span = { kind: 'value', call: index, path: value.path } as const;
      if (locator.find(spelled) !== -1) moveValue(value, locator.place(spelled, span).start - value.start);
      else Object.assign(value, locator.place(value.text, span), { escapes: [] });
    }
    call.problems = call.problems.map((problem) => ({ ...problem, ...call.nameRange }));
  }
  return Object.assign(call, { start: call.nameRange.start, end: locator.offset });
}

export function locateMessage(text: string, message: ClientMessage | null): Scan {
  const locator = new Locator(text);
  for (const kind of ['reasoning', 'content'] as const) {
    locator.place(message?.[kind].trim() ?? '', { kind, call: null, path: NO_PATH });
  }
  const delivered = message?.calls ?? [];
  const finished = message?.finishReason === 'tool_calls' || message?.finishReason === 'stop';
  const calls = delivered.map((call, index) =>
    locateCall(locator, call, index, finished || index < delivered.length - 1),
  );
  locator.fillTo(text.length, null, locator.spans.length === 0 ? 'content' : 'marker');
  return { spans: locator.spans, calls };
}
