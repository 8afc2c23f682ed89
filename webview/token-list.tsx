/** What Flow and Table share: paging, scrolling, following the stream, and the keys. */
import type { ComponentChildren, JSX } from 'preact';
import { useLayoutEffect, useMemo, useRef } from 'preact/hooks';
import type { Spot } from '../src/view/model';
import type { Page } from '../src/view/protocol';
import { useRedraw } from './hooks';
import { Icon } from './icon';
import { PageCache } from './page-cache';
import { point } from './pointing';
import type { Jump, ShownTurn } from './state';
import type { Store } from './store';
import { Button } from './toolkit';
import { useViewport } from './viewport';

/** The same as `--row-height`. */
const ROW_HEIGHT = 24;
const FAR = 2 ** 30;

export interface TabProps {
  store: Store;
  shown: ShownTurn;
}

export interface KeyMove {
  rows: number;
  cells: number;
}

interface Props<Row> extends TabProps {
  role: 'listbox' | 'grid';
  label: string;
  count: number;
  /** Changes when row numbers change their meaning. */
  scope: unknown;
  heading?: ComponentChildren;
  fetchPage: (page: Page) => Promise<Row[] | undefined>;
  locate: (spot: Spot) => Promise<number | undefined>;
  move: (from: Spot, step: KeyMove) => Promise<Spot | null | undefined>;
  spotOf: (row: Row) => Spot;
  /** The element's id for the selection, if it is among these rows. */
  activeId: (rows: Row[], selection: Spot) => string | undefined;
  drawRow: (row: Row, activeId: string | undefined, atTop: boolean) => ComponentChildren;
}

function stepFor(key: string, screen: number): KeyMove | undefined {
  if (key === 'ArrowLeft' || key === 'ArrowRight') return { rows: 0, cells: key === 'ArrowLeft' ? -1 : 1 };
  const rows = { ArrowUp: -1, ArrowDown: 1, PageUp: -screen, PageDown: screen, Home: -FAR, End: FAR }[key];
  return rows === undefined ? undefined : { rows, cells: 0 };
}

export function TokenList<Row>(props: Props<Row>): JSX.Element {
  const { store, shown, count, scope } = props;
  const { selection, following } = store.state;
  const live = shown.turn.status.kind === 'live' && !store.reading && !shown.turn.guard;
  const list = useRef<HTMLDivElement>(null);
  const redraw = useRedraw();
  const cache = useMemo(() => new PageCache(props.fetchPage, redraw), [scope]);
  // While following, the list grows only by rows that have come, or a fast stream would show as blank rows.
  const reach = useMemo(() => ({ rows: count }), [cache]);
  reach.rows = following ? Math.min(count, Math.max(reach.rows, cache.end)) : count;
  const viewport = useViewport({
    count: reach.rows,
    rowHeight: ROW_HEIGHT,
    stickToEnd: following,
    onUserScroll: (atEnd) => store.setFollowing(live && atEnd),
  });
  // Each turn has a list of its own, and the keys must go on working in the next.
  useLayoutEffect(() => {
    const element = list.current;
    if (store.listHadFocus && document.activeElement === document.body) element?.focus();
    return () => {
      store.listHadFocus = document.hasFocus() && document.activeElement === element;
    };
  }, []);
  const latest = useRef(viewport);
  latest.current = viewport;

  // Until the list stands where it should, its top row must not replace the saved one.
  const placing = useRef<{ serial: number; done: boolean; cache?: unknown }>({
    serial: 0,
    done: false,
  }).current;
  const { jump } = store;
  const showsSelection = useRef(false);
  useLayoutEffect(() => {
    const { anchor } = store.state;
    const fresh = placing.cache !== cache;
    placing.cache = cache;
    if (!jump && !fresh) return;
    // Rows that wrap anew, as when the inspector opens, must not take the selection out of sight.
    const kept: Jump | null =
      selection && showsSelection.current
        ? { to: selection, align: 'center' }
        : anchor && { to: anchor, align: 'top' };
    const target = jump ?? (following ? null : kept);
    const serial = ++placing.serial;
    placing.done = target === null;
    if (!target) return;
    void Promise.resolve(target.to === 'end' ? count - 1 : props.locate(target.to)).then((row) => {
      // While playing, a newer jump may always be under way, and waiting for the last would never scroll.
      if (serial !== placing.serial && !store.player.playing) return;
      placing.done = true;
      showsSelection.current = target.to === store.state.selection;
      store.finishJump(jump);
      if (row !== undefined) latest.current.scrollToRow(row, target.align);
    });
  }, [jump, cache]);

  const ahead = count - reach.rows;
  useLayoutEffect(() => cache.want(viewport.first + ahead, viewport.end + ahead, shown));

  const topRow = cache.row(viewport.topRow);
  useLayoutEffect(() => {
    if (topRow && placing.done) store.setAnchor(props.spotOf(topRow));
  }, [topRow, placing.done]);

  // Each key starts from where the one before it arrived.
  const moves = useRef(Promise.resolve());
  function onKeyDown(event: KeyboardEvent): void {
    if (event.altKey) return;
    if (event.key === 'Enter') document.getElementById('inspector')?.focus();
    const step = stepFor(event.key, viewport.rowsPerScreen);
    if (!step) return;
    event.preventDefault();
    const top = topRow ? props.spotOf(topRow) : { token: 0, offset: 0 };
    moves.current = moves.current.then(async () => {
      const from = store.state.selection;
      const moveBy =
        event.shiftKey && shown.turn.byWords && props.role === 'listbox' ? moveByWords : props.move;
      const spot = from || Math.abs(step.rows) > 1 ? await moveBy(from ?? top, step) : top;
      if (!spot || store.state.shown !== shown.id) return;
      if (event.shiftKey) store.extend(spot, 'nearest');
      else store.select(spot, 'nearest');
    });
  }

  function moveByWords(from: Spot, step: KeyMove): Promise<Spot | null | undefined> {
    const ask = (spot: Spot | null, direction: 1 | -1): Promise<Spot | null | undefined> =>
      store.connection.ask('step', { turn: shown.id, from: spot, direction });
    if (step.rows === FAR) return ask(null, -1);
    return step.rows === 0 ? ask(from, step.cells < 0 ? -1 : 1) : props.move(from, step);
  }

  const { indices } = viewport;
  const loaded = indices.flatMap((index) => cache.row(index) ?? []);
  const activeId = selection ? props.activeId(loaded, selection) : undefined;
  if (placing.done && loaded.length > 0 && loaded.length === indices.length)
    showsSelection.current = activeId !== undefined;
  return (
    <>
      <div
        ref={list}
        class="token-list"
        role={props.role}
        tabIndex={0}
        aria-label={props.label}
        aria-rowcount={props.role === 'grid' ? count + 1 : undefined}
        aria-multiselectable
        aria-activedescendant={activeId}
        onKeyDown={onKeyDown}
      >
        {props.heading}
        <div
          ref={viewport.scroller}
          class="scroller"
          tabIndex={-1}
          onFocus={() => list.current?.focus()}
          onScroll={viewport.onScroll}
          onMouseDown={(event) => point(store, event)}
          onClick={(event) => point(store, event)}
        >
          <div class="scrolled" style={{ height: `${viewport.height}px` }}>
            {indices.map((index) => {
              const row = cache.row(index);
              return (
                <div
                  key={index}
                  class="row-slot"
                  style={{ top: `${viewport.shift + (index - viewport.first) * ROW_HEIGHT}px` }}
                >
                  {row && props.drawRow(row, activeId, index === viewport.topRow)}
                </div>
              );
            })}
          </div>
        </div>
      </div>
      {live && !following && (
        <div class="follow">
          <Button
            appearance="primary"
            onClick={() => {
              store.setFollowing(true);
              list.current?.focus();
            }}
          >
            <Icon name="arrow-down" /> Follow the stream
          </Button>
        </div>
      )}
    </>
  );
}
