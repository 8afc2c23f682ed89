/** The run's rows. Only those in sight are drawn. */
import type { JSX } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { StoryRow } from '../src/view/story-rows';
import type { Store } from './store';
import { RunRow } from './story-row';
import { useViewport } from './viewport';

const ROW_HEIGHT = 22;

interface Props {
  store: Store;
  rows: StoryRow[];
  showsSide: boolean;
  onPress: (row: StoryRow) => void;
}

export function StoryList({ store, rows, showsSide, onPress }: Props): JSX.Element {
  const user = useRef({
    /** They have scrolled or moved back from the newest rows, so the list does not follow those. */
    looksBack: false,
    /** The turn whose row they pressed, which is in sight already. */
    pressed: null as string | null,
    movedByKey: false,
  }).current;
  const viewport = useViewport({
    count: rows.length,
    rowHeight: ROW_HEIGHT,
    onUserScroll: (atEnd) => (user.looksBack = !atEnd),
  });
  const shown = store.overview?.id;
  const isShown = (row: StoryRow): boolean => row.turn.id === shown && row.kind !== 'fold';
  const [first, last] = [rows.findIndex(isShown), rows.findLastIndex(isShown)];
  const follows = store.state.picked === null;

  // Rows come in above too: a late result, a subagent's turn, or an older turn that has been read.
  const top = useRef<{ key?: string; at: number }>({ at: 0 });
  useLayoutEffect(() => {
    const { key, at } = top.current;
    const now = rows[at]?.key === key ? at : rows.findIndex((row) => row.key === key);
    if (now >= 0 && now !== at && at > 0) viewport.scrollByRows(now - at);
  }, [rows]);
  useLayoutEffect(() => {
    top.current = { key: rows[viewport.topRow]?.key, at: viewport.topRow };
  });

  useLayoutEffect(() => {
    if (follows) Object.assign(user, { looksBack: false, pressed: null });
  }, [follows]);
  useLayoutEffect(() => {
    const stays = follows ? user.looksBack : user.pressed !== null && user.pressed === store.state.picked;
    if (first < 0 || stays) return;
    user.pressed = null;
    viewport.scrollToRow(last, 'nearest');
    viewport.scrollToRow(first, 'nearest');
  }, [shown, first < 0, follows && last, store.story.story?.unread === 0]);

  // One stop for Tab, and the arrows within. The row that was last in focus stays drawn, so that it keeps it.
  const [cursor, setCursor] = useState<string | null>(null);
  const focused = rows.findIndex(({ key }) => key === cursor);
  const tabStop = focused >= 0 ? focused : viewport.indices.includes(first) ? first : viewport.first;
  const drawnRows = [...new Set([...viewport.indices, tabStop])].sort((a, b) => a - b);
  useLayoutEffect(() => {
    if (user.movedByKey)
      viewport.scroller.current
        ?.querySelector<HTMLElement>('[data-tab-stop]')
        ?.focus({ preventScroll: true });
    user.movedByKey = false;
  }, [cursor]);

  function onKeyDown(event: KeyboardEvent, at: number): void {
    const page = viewport.rowsPerScreen;
    const steps = { ArrowUp: -1, ArrowDown: 1, PageUp: -page, PageDown: page, Home: -at, End: rows.length };
    const step = { ...steps }[event.key];
    if (step === undefined) return;
    event.preventDefault();
    const row = Math.max(0, Math.min(at + step, rows.length - 1));
    Object.assign(user, { looksBack: row < rows.length - 1, movedByKey: row !== at });
    viewport.scrollToRow(row, 'nearest');
    setCursor(rows[row]?.key ?? null);
  }

  return (
    <div ref={viewport.scroller} class="story-rows" onScroll={viewport.onScroll}>
      <div style={{ height: `${viewport.height}px`, '--digits': String(store.turnCount).length }}>
        {drawnRows.map((at) => {
          const row = rows[at];
          return (
            row && (
              <RunRow
                key={row.key}
                {...{ store, row, showsSide }}
                top={viewport.shift + (at - viewport.first) * ROW_HEIGHT}
                isShown={isShown(row)}
                isTabStop={at === tabStop}
                onFocus={() => setCursor(row.key)}
                onKeyDown={(event) => onKeyDown(event, at)}
                onPress={() => {
                  user.pressed = row.turn.id;
                  onPress(row);
                }}
              />
            )
          );
        })}
      </div>
    </div>
  );
}
