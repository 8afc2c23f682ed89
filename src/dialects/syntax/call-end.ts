import { quote } from '../../base/quote';
import type { Markers, Scanning } from '../cursor';
import type { ScanState } from '../scan-state';

/**
 * Reads from the end of a call's arguments, or from where they broke, through its closer.
 * A missing closer is no fault: grammars make it optional, and stop strings cut it off.
 */
export function* scanCallEnd(
  state: ScanState,
  closers: Markers,
  resume: Markers,
  whole: boolean,
): Scanning<void> {
  if (whole && closers.all.length === 0) return;
  yield* state.skipSpace('marker');
  if ((yield* state.takeMarker(closers)) !== null) return;
  const start = state.cursor.offset;
  let stray = '';
  const stop = yield* state.cursor.takeUntil(resume, (text) => {
    stray += text;
    state.label('syntax');
  });
  const cutCloser = stop === null && closers.all.some((closer) => closer.startsWith(stray));
  if (whole && stray !== '' && !cutCloser) {
    state.problem(
      'invalid-json',
      `has ${quote(stray.trimEnd())} after its arguments`,
      start,
      state.cursor.offset,
    );
  }
  yield* state.takeMarker(closers);
}
