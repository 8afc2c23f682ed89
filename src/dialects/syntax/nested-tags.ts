/** Calls in which a key is a tag's name, lists and objects nest as tags, and one token stands before every tag. */
import { MAX_NESTING } from '../../base/limits';
import { quote } from '../../base/quote';
import { Markers, type Scanning } from '../cursor';
import type { CallSyntax } from '../dialect';
import { NO_PATH, setMember, type ScanState } from '../scan-state';
import type { ArgumentPath, Call } from '../types';
import { pathLabel } from '../values';
import { allowedTypes, settleBareValue } from './bare-value';
import { ITEM, NestedTagWriter } from './nested-tag-writer';
import { missing, scanName } from './tagged';

type StoreValue = (value: unknown) => void;
const KEY_ENDS = new Markers(['>', '<', '\n']);

/** Reads the arguments of one call. Each method gives false where they broke or the text ended. */
class Elements {
  private readonly tagStarts: Markers;

  constructor(
    private readonly state: ScanState,
    private readonly call: Call,
    private readonly prefix: string,
  ) {
    this.tagStarts = new Markers([`${prefix}<`, `${prefix}</`]);
  }

  /** Reads elements into `parent`, up to a closing tag. */
  *scanChildren(path: ArgumentPath, parent: unknown[] | Record<string, unknown>): Scanning<boolean> {
    const { state, prefix } = this;
    const { cursor } = state;
    for (;;) {
      yield* state.skipSpace('syntax', path);
      if (!(yield* this.childIsNext())) return true;
      const start = cursor.offset;
      state.take(prefix.length + 1, 'syntax', path);
      const { text: key, stop } = yield* cursor.peekUntil(KEY_ENDS);
      const step = Array.isArray(parent) ? parent.length : key;
      const own = [...path, step];
      state.take(key.length, step === key ? 'key' : 'syntax', own);
      if (stop !== '>') return yield* missing(state, quote('>'), ['>']);
      state.take(1, 'syntax', own);
      if (Object.hasOwn(parent, step))
        state.problem('duplicate-key', `gives ${quote(pathLabel(own))} twice`, start, cursor.offset);
      const store: StoreValue = (value) => {
        if (Array.isArray(parent)) parent[Number(step)] = value;
        else setMember(parent, key, value);
      };
      if (!(yield* this.scanContent(own, store)) || !(yield* this.scanCloser(key, 'syntax', own)))
        return false;
    }
  }

  *scanCloser(name: string, kind: 'syntax' | 'marker', path: ArgumentPath): Scanning<boolean> {
    const closer = `${this.prefix}</${name}>`;
    if ((yield* this.state.takeMarker(new Markers([closer]), kind, path)) !== null) return true;
    return yield* missing(this.state, quote(closer), [closer]);
  }

  private *childIsNext(): Scanning<boolean> {
    const next = yield* this.state.cursor.markerAhead(this.tagStarts, 0);
    if (next?.marker !== `${this.prefix}<`) return false;
    return (yield* this.state.cursor.peek(next.end + 1)).length > next.end;
  }

  private *scanContent(path: ArgumentPath, store: StoreValue): Scanning<boolean> {
    const { state, call, prefix } = this;
    if (path.length > MAX_NESTING) {
      state.problem('malformed', `nests deeper than the limit of ${MAX_NESTING} levels`);
      return false;
    }
    const types = allowedTypes(state, call, path);
    if (yield* this.childIsNext()) {
      const item = yield* state.cursor.markerAhead(new Markers([`${prefix}<${ITEM}>`]), 0);
      const parent = types.includes('array') || (item && !types.includes('object')) ? [] : {};
      store(parent);
      return yield* this.scanChildren(path, parent);
    }
    const isEmpty = (yield* state.cursor.peekMarker(this.tagStarts)) !== null;
    if (isEmpty && !types.includes('string') && (types.includes('array') || types.includes('object'))) {
      store(types.includes('array') ? [] : {});
      return true;
    }
    const value = state.openValue(path, 'untyped');
    store('');
    const stop = yield* state.cursor.takeUntil(this.tagStarts, (text) => {
      state.extendValue(value, text);
      store(value.text);
    });
    value.closed = stop !== null;
    if (value.closed) store(settleBareValue(state, call, value, false));
    return value.closed;
  }
}

export function nestedTags(prefix: string): CallSyntax {
  const [open, close] = [`${prefix}<tool_call>`, `${prefix}</tool_call>`];
  const tags = { open: `${prefix}<invoke name="`, nameEnd: '">', close: `${prefix}</invoke>` };
  const callOpeners = new Markers([tags.open]);
  return {
    openers: [open, tags.open],
    markers: [close, tags.close, tags.nameEnd, prefix, '<', '</', '>', ITEM],
    outerMarkers: [close],
    *beginsCall({ cursor }, opener) {
      if (opener === open) return (yield* cursor.markerAhead(callOpeners, opener.length)) !== null;
      return (yield* cursor.lookAhead(/^[\w.:-]+">\s*\]/, opener.length)) !== null;
    },
    *scan(state, opener, resume) {
      if (opener === open) {
        state.take(opener.length, 'marker');
        state.inSection = true;
        yield* state.skipSpace('marker');
        if (yield* state.cursor.markerAhead(resume, 0)) return;
      }
      const call = state.openCall();
      if (!state.inSection) state.forgivable(`has no ${quote(open)} before it`);
      const elements = new Elements(state, call, prefix);
      call.closed =
        (yield* state.takeMarker(callOpeners)) === null
          ? yield* missing(state, quote(tags.open), [tags.open])
          : (yield* scanName(state, call, { call: tags })) &&
            (yield* elements.scanChildren(NO_PATH, call.arguments)) &&
            (yield* elements.scanCloser('invoke', 'marker', NO_PATH));
      if (!call.closed) yield* state.cursor.takeUntil(resume, () => state.label('syntax'));
      state.closeCall();
    },
    layout: { before: `${open}\n`, between: '\n', after: `\n${close}` },
    write({ name }, emit) {
      emit(tags.open, false);
      emit(name, true);
      emit(tags.nameEnd, false);
      return new NestedTagWriter(emit, prefix, tags.close);
    },
  };
}
