import { checkCount, MAX_CALLS_PER_TURN, MAX_VALUES_PER_TURN } from '../base/limits';
import { TextCursor, type Markers, type Scanning } from './cursor';
import type { ArgumentPath, ArgumentValue, Call, CallProblem, Span, SpanKind, ToolSchemas } from './types';

export const NO_PATH: ArgumentPath = [];
const SPACE = /\s*/y;
const MAX_PROBLEMS_PER_CALL = 20;

/** What the scanners share: the cursor, and the spans and calls found so far. */
export class ScanState {
  readonly cursor = new TextCursor();
  readonly spans: Span[] = [];
  readonly calls: Call[] = [];
  inReasoning = false;
  /** The call that is being read. */
  call: Call | null = null;
  private valueCount = 0;
  /** Prose has come since the start, the last marker or the last call. */
  afterProse = false;
  /** A marker has opened a section of calls, and none has closed it. */
  inSection = false;

  /** `tools` is `null` where the request is not known. */
  constructor(
    readonly tools: ToolSchemas | null = null,
    readonly endOfTurn: readonly string[] = [],
  ) {}

  /** Labels all that was taken since the last label. */
  label(kind: SpanKind, path: ArgumentPath = NO_PATH): void {
    const last = this.spans.at(-1);
    const start = last?.end ?? 0;
    const end = this.cursor.offset;
    if (end === start) return;
    const call = this.call ? this.calls.length - 1 : null;
    if (last?.kind === kind && last.call === call && last.path === path) last.end = end;
    else this.spans.push({ kind, start, end, call, path });
    if (this.call) this.call.end = end;
  }

  take(count: number, kind: SpanKind, path?: ArgumentPath): void {
    this.cursor.take(count);
    this.label(kind, path);
  }

  *skipSpace(kind: SpanKind, path?: ArgumentPath): Scanning<void> {
    yield* this.cursor.takeWhile(SPACE, () => this.label(kind, path));
  }

  /** Takes one of the markers if it stands here. */
  *takeMarker(markers: Markers, kind: SpanKind = 'marker', path?: ArgumentPath): Scanning<string | null> {
    const marker = yield* this.cursor.peekMarker(markers);
    if (marker !== null) this.take(marker.length, kind, path);
    return marker;
  }

  openCall(): Call {
    const start = this.cursor.offset;
    this.call = {
      start,
      end: start,
      name: '',
      nameRange: { start, end: start },
      id: null,
      arguments: {},
      values: [],
      closed: false,
      inReasoning: this.inReasoning,
      problems: [],
    };
    checkCount('The turn', this.calls.push(this.call), MAX_CALLS_PER_TURN, 'calls');
    return this.call;
  }

  closeCall(): void {
    this.call = null;
  }

  openValue(path: ArgumentPath, type: ArgumentValue['type']): ArgumentValue {
    const start = this.cursor.offset;
    const value: ArgumentValue = { path, type, start, end: start, text: '', closed: false, escapes: [] };
    checkCount('The turn', ++this.valueCount, MAX_VALUES_PER_TURN, 'values in its calls');
    this.call?.values.push(value);
    return value;
  }

  /** Adds to a value the text that was just taken, decoded. */
  extendValue(value: ArgumentValue, text: string, escaped = false): void {
    value.text += text;
    value.end = this.cursor.offset;
    if (escaped) value.escapes.push(value.text.length, value.end);
    this.label('value', value.path);
  }

  problem(kind: CallProblem['kind'], message: string, start = this.cursor.offset, end = start + 1): void {
    if (this.call && this.call.problems.length < MAX_PROBLEMS_PER_CALL) {
      this.call.problems.push({ kind, message, start, end });
    }
  }

  /** A departure from the dialect that some servers accept. */
  forgivable(message: string, start = this.cursor.offset, end = start + 1): void {
    if (this.call && this.call.problems.length < MAX_PROBLEMS_PER_CALL) {
      this.call.problems.push({ kind: 'malformed', message, start, end, forgivable: true });
    }
  }

  /** Takes the tool's name, which stands here. */
  takeName(call: Call, name: string): void {
    const start = this.cursor.offset;
    call.name = name;
    call.nameRange = { start, end: start + name.length };
    this.take(name.length, 'name');
  }
}

/** Plain assignment would let a key named `__proto__` change the object's prototype. */
export function setMember(target: Record<string, unknown>, key: string, value: unknown): void {
  if (key === '__proto__') {
    Object.defineProperty(target, key, { value, enumerable: true, writable: true, configurable: true });
  } else target[key] = value;
}
