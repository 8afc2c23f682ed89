/** Scrolling over rows of one height. Virtual list libraries need an element as tall as all the rows, and browsers cap that. */
import type { RefObject } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { useRedraw, useResize } from './hooks';
import type { Align } from './state';

/** Below every browser's cap, also when zoomed. Past it, a pixel of scrolling stands for several. */
const MAX_HEIGHT = 6_000_000;
const OVERSCAN_ROWS = 6;

export interface Viewport {
  scroller: RefObject<HTMLDivElement | null>;
  /** The height of the scrolled element, and where in it the row `first` goes. */
  height: number;
  shift: number;
  /** The rows to draw, from `first` to before `end`. */
  first: number;
  end: number;
  indices: number[];
  topRow: number;
  rowsPerScreen: number;
  onScroll: () => void;
  scrollToRow: (row: number, align: Align) => void;
  /** Keeps the same rows in sight after others have come or gone above them. */
  scrollByRows: (rows: number) => void;
}

interface Options {
  count: number;
  rowHeight: number;
  stickToEnd?: boolean;
  onUserScroll?: (atEnd: boolean) => void;
}

/** In a short editor the page scrolls too, and a row that is in the list's view may be outside the window. */
function showInWindow(scroller: HTMLElement, rowTop: number, rowHeight: number): void {
  const top = scroller.getBoundingClientRect().top + rowTop;
  if (top < 0 || top + rowHeight > innerHeight) scroller.scrollIntoView({ block: 'nearest' });
}

export function useViewport({ count, rowHeight, stickToEnd, onUserScroll }: Options): Viewport {
  const scroller = useRef<HTMLDivElement>(null);
  const view = useRef({ top: 0, height: 0 }).current;
  /** Brings the row that was last gone to back into sight, until the user scrolls. */
  const keepInSight = useRef<(() => void) | null>(null);
  const redraw = useRedraw();
  const fullHeight = count * rowHeight;
  const height = Math.min(fullHeight, MAX_HEIGHT);
  const maxTop = Math.max(0, height - view.height);
  const scale = maxTop > 0 ? (fullHeight - view.height) / maxTop : 1;
  const top = stickToEnd ? maxTop : Math.min(view.top, maxTop);
  const offset = top * scale;

  useResize([scroller], () => {
    const before = view.height;
    view.height = scroller.current?.clientHeight ?? 0;
    if (view.height < before) keepInSight.current?.();
    redraw();
  });

  function moveTo(target: number): void {
    if (!scroller.current) return;
    scroller.current.scrollTop = target;
    view.top = scroller.current.scrollTop;
  }

  /** A position that this code did not set, and that is not the browser's clamping, is the user's. */
  function noticeScroll(): boolean {
    const element = scroller.current;
    if (!element) return false;
    const limit = element.scrollHeight - element.clientHeight;
    const byUser = Math.abs(element.scrollTop - Math.min(view.top, limit)) > 1;
    const upwards = element.scrollTop < view.top;
    view.top = element.scrollTop;
    if (byUser) keepInSight.current = null;
    if (byUser) onUserScroll?.(!upwards && limit - element.scrollTop < rowHeight);
    return byUser;
  }

  useLayoutEffect(() => {
    // The scroll event comes a frame late, and new tokens must not undo the scrolling before it does.
    if (stickToEnd && !noticeScroll()) moveTo(maxTop);
  });

  function scrollToRow(row: number, align: Align): void {
    // A finding that came with this render may have taken room, and the observer has yet to say so.
    view.height = scroller.current?.clientHeight ?? 0;
    const rowTop = row * rowHeight;
    const now = view.top * scale;
    const inSight = Math.min(Math.max(now, rowTop + rowHeight - view.height), rowTop);
    const centred = inSight === now ? now : rowTop - (view.height - rowHeight) / 2;
    moveTo({ top: rowTop, nearest: inSight, center: centred }[align] / scale);
    keepInSight.current = align === 'top' ? null : (): void => scrollToRow(row, 'nearest');
    if (align !== 'top' && scroller.current)
      showInWindow(scroller.current, rowTop - view.top * scale, rowHeight);
    redraw();
  }

  const first = Math.max(0, Math.floor(offset / rowHeight) - OVERSCAN_ROWS);
  const end = Math.min(count, Math.ceil((offset + view.height) / rowHeight) + OVERSCAN_ROWS);
  return {
    scroller,
    height,
    shift: top - offset + first * rowHeight,
    first,
    end,
    indices: Array.from({ length: Math.max(0, end - first) }, (_, nth) => first + nth),
    topRow: Math.round(offset / rowHeight),
    rowsPerScreen: Math.max(1, Math.floor(view.height / rowHeight) - 1),
    scrollToRow,
    scrollByRows(rows): void {
      moveTo(view.top + (rows * rowHeight) / scale);
      keepInSight.current = null;
      redraw();
    },
    onScroll(): void {
      noticeScroll();
      redraw();
    },
  };
}
