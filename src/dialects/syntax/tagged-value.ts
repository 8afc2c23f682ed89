/** Finds the end of an unescaped value. Its closing tag may be part of it, so what follows the tag decides. */
import { asObject } from '../../base/json';
import { quote } from '../../base/quote';
import { escapeRegExp, Markers, type Scanning } from '../cursor';
import type { ScanState } from '../scan-state';
import type { ArgumentValue } from '../types';
import { pathLabel } from '../values';
import type { JsonType } from './argument-writer';

/** Describes a family that gives each argument a tag. The first spelling of each marker is the template's. */
export interface TaggedForm {
  /** Around each call, or with `shared` around all of a turn's. */
  wrapper?: { open: readonly string[]; close: readonly string[]; shared?: boolean };
  call: {
    open: string;
    /** Empty where the first argument's tag ends the name. */
    nameEnd: string;
    /** What else the tag holds after the name, and what ends it then. */
    attributes?: { write(index: number): string; end: string };
    close: string;
  };
  /** `typedEnd` stands in for `end` where the tag gives the value's type. */
  key: { open: string; end: string; typedEnd?: (type: JsonType) => string };
  /** With `padded`, one newline on each side of a value is layout: always, or around a value of one line. */
  value: { open?: string; close: string; padded?: 'always' | 'one-line' };
  /** Around a JSON object, which a call may have in place of its arguments' tags. */
  json?: { open: string; close: string };
  /** Between two tags. */
  layout: string;
  /** The family's other markers. */
  markers?: readonly string[];
}

const NEWLINES = new Markers(['\n', '\r\n']);

/** Reads the values of one call. */
export class TaggedValues {
  private readonly tags: Markers;
  private readonly quotedCall: RegExp;
  /** An argument's tag without its attributes, as an XML file could hold it. */
  private readonly tagStart: string;

  constructor(
    private readonly state: ScanState,
    private readonly form: TaggedForm,
    private readonly wrapped: boolean,
  ) {
    const { wrapper, call, key, value } = form;
    const around = [...(wrapper?.open ?? []), ...(wrapper?.close ?? [])];
    this.tags = new Markers([call.open, call.close, key.open, value.close, ...around, ...state.endOfTurn]);
    this.quotedCall = new RegExp(`^[\\w.:-]+${escapeRegExp(call.nameEnd)}\\s*${escapeRegExp(key.open)}`);
    this.tagStart = value.close.replace('/', '').slice(0, -1);
  }

  /** Reads a value from its start through its closing tag. */
  *scan(value: ArgumentValue, onGrowth: () => void): Scanning<void> {
    const { state, form } = this;
    const { cursor } = state;
    const padding =
      ((yield* this.isPadded()) ? yield* state.takeMarker(NEWLINES, 'syntax', value.path) : null) ?? '';
    value.start = value.end = cursor.offset;
    const closers = [padding + form.value.close, form.value.close];
    const callClosers = [padding + form.call.close, form.call.close];
    const stops = new Markers([
      ...closers,
      ...callClosers,
      form.call.open,
      this.tagStart,
      ...state.endOfTurn,
    ]);
    const extend = (text: string): void => {
      state.extendValue(value, text);
      onGrowth();
    };
    // Whole calls and single tags that the value quotes, and has yet to close.
    let [calls, tags] = [0, 0];
    for (;;) {
      const stop = yield* cursor.takeUntil(stops, extend);
      if (stop === null) return;
      if (closers.includes(stop)) {
        const ends =
          calls > 0 ? yield* this.endsTurn(stop.length) : yield* this.endsValue(stop.length, tags > 0);
        if (ends) {
          state.take(stop.length, 'syntax', value.path);
          break;
        }
        tags = Math.max(0, tags - 1);
      } else if (callClosers.includes(stop)) {
        if (calls === 0 && (yield* this.endsTurn(0, true))) {
          state.problem(
            'malformed',
            `has no ${quote(form.value.close)} after ${quote(pathLabel(value.path))}`,
          );
          break;
        }
        calls = Math.max(0, calls - 1);
      } else if (stop === this.tagStart) tags++;
      else if (stop !== form.call.open) {
        if ((yield* cursor.peekPastSpace(stop.length)) === '') return;
      } else if (yield* cursor.lookAhead(this.quotedCall, stop.length)) calls++;
      extend(cursor.take(stop.length));
    }
    value.closed = true;
    this.reportSwallowed(value);
  }

  private *isPadded(): Scanning<boolean> {
    const { cursor } = this.state;
    const { padded, close } = this.form.value;
    if (padded !== 'one-line') return padded === 'always';
    if ((yield* cursor.peekMarker(NEWLINES)) === null) return false;
    return /^\r?\n\S.*\r?\n$/.test((yield* cursor.peekUntil(new Markers([close]))).text);
  }

  /** Where a closing tag is missing, the value runs on through the next argument and ends at that one's. */
  private reportSwallowed(value: ArgumentValue): void {
    const { state, form } = this;
    const at = value.text.lastIndexOf(form.key.open);
    if (at === -1 || value.text.includes(form.value.close, at)) return;
    const key = /^[\w.-]+(?=["<>])/.exec(value.text.slice(at + form.key.open.length))?.[0];
    if (key === undefined || Object.hasOwn(state.call?.arguments ?? {}, key)) return;
    const parameters = asObject(state.tools?.get(state.call?.name ?? '')?.schema?.properties);
    const standsAsTag = form.layout === '' || form.value.open !== undefined || value.text[at - 1] === '\n';
    if (!(parameters ? Object.hasOwn(parameters, key) : standsAsTag)) return;
    state.problem(
      'malformed',
      `has no ${quote(form.value.close)} after ${quote(pathLabel(value.path))}, which swallows ${quote(key)}`,
      value.start + at,
      value.start + at + form.key.open.length + key.length,
    );
  }

  private isEnd(marker: string): boolean {
    return marker === '' || this.state.endOfTurn.includes(marker);
  }

  private *endsValue(skip: number, hasOpenTag: boolean): Scanning<boolean> {
    const { cursor } = this.state;
    const { wrapper, call, key, value } = this.form;
    let next = yield* cursor.markerAhead(this.tags, skip);
    if (next?.marker === value.close && !hasOpenTag) next = yield* cursor.markerAhead(this.tags, next.end);
    if (next === null) return false;
    if (next.marker === call.close) {
      return !this.wrapped || (yield* cursor.markerAhead(this.tags, next.end)) !== null;
    }
    return (
      next.marker === key.open || this.isEnd(next.marker) || (wrapper?.close.includes(next.marker) ?? false)
    );
  }

  /** Whether only the call's closers are left of the turn. With `all`, none of them may be missing. */
  private *endsTurn(skip: number, all = false): Scanning<boolean> {
    const { cursor } = this.state;
    const { wrapper, call } = this.form;
    let next = yield* cursor.markerAhead(this.tags, skip);
    for (const closers of wrapper ? [[call.close], wrapper.close] : [[call.close]]) {
      if (next && closers.includes(next.marker)) next = yield* cursor.markerAhead(this.tags, next.end);
      else if (all) return false;
    }
    return next !== null && this.isEnd(next.marker);
  }
}
