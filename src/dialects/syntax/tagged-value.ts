/** Finds the end of an unescaped value. Its closing tag may be part of it, so what follows the tag decides. */
import { quote } from '../../base/quote';
import { escapeRegExp, Markers, type Scanning } from '../cursor';
import type { ScanState } from '../scan-state';
import type { ArgumentValue } from '../types';
import { pathLabel } from '../values';

/** Describes a family that gives each argument a tag. The first spelling of each marker is the template's. */
export interface TaggedForm {
  /** Around each call, or with `shared` around all of a turn's. */
  wrapper?: { open: readonly string[]; close: readonly string[]; shared?: boolean };
  /** `nameEnd` is empty where the first argument's tag ends the name. */
  call: { open: string; nameEnd: string; close: string };
  /** `stringEnd` and `jsonEnd` stand in for `end` where the tag gives the value's type. */
  key: { open: string; end: string; stringEnd?: string; jsonEnd?: string };
  /** With `padded`, one newline on each side of a value is layout. */
  value: { open?: string; close: string; padded?: boolean };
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
      (form.value.padded ? yield* state.takeMarker(NEWLINES, 'syntax', value.path) : null) ?? '';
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
