/** The run's rows. Only those in sight are drawn. */
import type { JSX } from 'preact';
import { useLayoutEffect, useState } from 'preact/hooks';
import type { StoryRow } from '../src/view/story-rows';
import { classes } from './format';
import { Icon } from './icon';
import type { Store } from './store';
import { drawn, Sentence } from './text';
import { useViewport } from './viewport';

const ROW_HEIGHT = 22;
const MAX_DEPTH = 4;
const MARK_NAMES = {
  error: 'error',
  warning: 'warning',
  shield: 'mended',
  check: 'no fault',
  live: 'running',
  dash: 'no verdict',
};

interface Props {
  store: Store;
  rows: StoryRow[];
  showsSide: boolean;
  onPress: (row: StoryRow) => void;
}

function RowContent({
  row,
  store,
  showsSide,
}: {
  row: StoryRow;
  store: Store;
  showsSide: boolean;
}): JSX.Element {
  const { kind, name, tag, text, time } = row;
  // Nothing in a plain page is still running.
  const mark = row.mark === 'live' && store.isSaved ? 'dash' : row.mark;
  return (
    <>
      {mark && <Icon name={mark} label={row.failed && mark === 'dash' ? 'failed' : MARK_NAMES[mark]} />}
      {kind === 'asked' && <Icon name="comment" label="asked" />}
      {kind === 'fold' && <Icon name={showsSide ? 'chevron-down' : 'chevron-right'} />}
      {tag && <span class="tag">{tag}</span>}
      {name && <bdi class="story-name">{drawn(name, true)}</bdi>}
      <bdi class={classes('story-text', name !== undefined && 'story-argument')}>
        {kind === 'fault' ? <Sentence text={text} /> : drawn(text, true)}
      </bdi>
      {time && <span class="story-time">{time}</span>}
    </>
  );
}

export function StoryList({ store, rows, showsSide, onPress }: Props): JSX.Element {
  const viewport = useViewport({ count: rows.length, rowHeight: ROW_HEIGHT });
  const shown = store.overview?.id;
  const isShown = (row: StoryRow): boolean => row.turn.id === shown && row.kind !== 'fold';
  const [first, last] = [rows.findIndex(isShown), rows.findLastIndex(isShown)];
  const follows = store.state.picked === null;
  useLayoutEffect(() => {
    if (first < 0) return;
    viewport.scrollToRow(last, 'nearest');
    viewport.scrollToRow(first, 'nearest');
  }, [shown, first < 0, follows && last, store.story.story?.unread === 0]);

  // One stop for Tab, and the arrows within.
  const [cursor, setCursor] = useState<{ row: number } | null>(null);
  const wanted = cursor?.row ?? first;
  const tabStop = viewport.indices.includes(wanted) ? wanted : viewport.first;
  useLayoutEffect(() => {
    viewport.scroller.current?.querySelector<HTMLElement>(`[data-row="${cursor?.row ?? ''}"]`)?.focus();
  }, [cursor]);

  function onKeyDown(event: KeyboardEvent, at: number): void {
    const page = viewport.rowsPerScreen;
    const steps = { ArrowUp: -1, ArrowDown: 1, PageUp: -page, PageDown: page, Home: -at, End: rows.length };
    const step = { ...steps }[event.key];
    if (step === undefined) return;
    event.preventDefault();
    const row = Math.max(0, Math.min(at + step, rows.length - 1));
    viewport.scrollToRow(row, 'nearest');
    setCursor({ row });
  }

  return (
    <div ref={viewport.scroller} class="story-rows" onScroll={viewport.onScroll}>
      <div style={{ height: `${viewport.height}px`, paddingTop: `${viewport.shift}px` }}>
        {rows.slice(viewport.first, viewport.end).map((row, nth) => {
          const at = viewport.first + nth;
          return (
            <button
              key={at}
              data-row={at}
              class={classes(
                'story-row',
                `story-${row.kind}`,
                row.fault?.severity,
                row.failed && 'failed',
                row.failed === null && 'unjudged',
                row.opens && 'divides',
                row.depth > 0 && 'nested',
              )}
              style={{ '--depth': Math.min(row.depth, MAX_DEPTH) }}
              title={row.hint ?? `Turn ${row.turn.index + 1}: ${row.text}`}
              tabIndex={at === tabStop ? 0 : -1}
              aria-current={isShown(row) && row.kind !== 'asked'}
              aria-expanded={row.kind === 'fold' ? showsSide : undefined}
              onClick={() => onPress(row)}
              onKeyDown={(event) => onKeyDown(event, at)}
            >
              <RowContent row={row} store={store} showsSide={showsSide} />
            </button>
          );
        })}
      </div>
    </div>
  );
}
