import type { JSX } from 'preact';
import { useRef } from 'preact/hooks';
import { useResize } from './hooks';

const PROBE_COLUMNS = 20;
const SCROLLBAR_PIXELS = 18;
/** So that dragging a split lays the turn out again once, when it comes to rest. */
const COLUMN_STEP = 4;
const SETTLE_MS = 100;

/** An unseen row, which tells how many characters fit in one. `gutter` is the class of what comes before them. */
export function Ruler({
  gutter,
  onColumns,
}: {
  gutter: string;
  onColumns: (columns: number) => void;
}): JSX.Element {
  const room = useRef<HTMLSpanElement>(null);
  const sample = useRef<HTMLSpanElement>(null);
  const pending = useRef<ReturnType<typeof setTimeout> | null>(null);
  const first = useRef(true);
  useResize([room, sample], () => {
    const character = (sample.current?.getBoundingClientRect().width ?? 0) / PROBE_COLUMNS;
    if (character === 0) return;
    const columns = ((room.current?.clientWidth ?? 0) - SCROLLBAR_PIXELS) / character;
    const report = (): void => onColumns(Math.max(1, Math.floor(columns / COLUMN_STEP)) * COLUMN_STEP);
    clearTimeout(pending.current ?? undefined);
    if (first.current) report();
    else pending.current = setTimeout(report, SETTLE_MS);
    first.current = false;
  });
  return (
    <div class="ruler" aria-hidden>
      <span class={gutter} />
      <span ref={room} class="cells">
        <span ref={sample} style={{ width: `${PROBE_COLUMNS}ch`, flex: 'none' }} />
      </span>
    </div>
  );
}
