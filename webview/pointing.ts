/** Selecting in Flow and Table with the mouse: click, shift+click and drag. */
import type { Spot } from '../src/view/model';
import { compareSpots } from '../src/view/places';
import type { Store } from './store';

const EDGE_SCROLL_MS = 50;

function spotOf(target: EventTarget | null | undefined): Spot | null {
  if (!(target instanceof Element)) return null;
  const read = (name: string): number | null => {
    const value = target.closest(`[${name}]`)?.getAttribute(name);
    return value ? Number(value) : null;
  };
  const spot = { token: read('data-token'), offset: read('data-offset') };
  return spot.token === null && spot.offset === null ? null : spot;
}

/** Beside a row of Flow, the pointer means that row's nearest end. */
function spotNear(x: number, y: number): Spot | null {
  const element = document.elementFromPoint(x, y);
  const parts = [...(element?.closest('.flow-row')?.querySelectorAll('[data-offset]') ?? [])];
  return (
    spotOf(element) ?? spotOf(parts.findLast((part) => part.getBoundingClientRect().left <= x) ?? parts[0])
  );
}

function drag(store: Store, scroller: HTMLElement, start: MouseEvent): void {
  let pointer = start;
  function follow(scrolls: boolean): void {
    if (Math.hypot(pointer.clientX - start.clientX, pointer.clientY - start.clientY) < 4) return;
    const { top, bottom, left } = scroller.getBoundingClientRect();
    const y = Math.min(Math.max(pointer.clientY, top + 1), bottom - 1);
    const x = Math.min(Math.max(pointer.clientX, left + 1), left + scroller.clientWidth - 1);
    if (scrolls) scroller.scrollTop += pointer.clientY - y;
    const [spot, { selection }] = [spotNear(x, y), store.state];
    if (spot && selection && compareSpots(spot, selection) !== 0) store.extend(spot, null);
  }
  const timer = setInterval(followOutside, EDGE_SCROLL_MS);
  function followOutside(): void {
    const { top, bottom } = scroller.getBoundingClientRect();
    if (pointer.clientY < top || pointer.clientY > bottom) follow(true);
  }
  const listening = new AbortController();
  function stop(): void {
    clearInterval(timer);
    listening.abort();
    store.setDragging(false);
  }
  function move(event: MouseEvent): void {
    pointer = event;
    if (event.buttons === 0) stop();
    else follow(false);
  }
  addEventListener('mousemove', move, { signal: listening.signal });
  addEventListener('mouseup', stop, { signal: listening.signal });
}

/** For `mousedown`, and for a `click` that assistive technology made with no mouse. */
export function point(store: Store, event: MouseEvent & { currentTarget: HTMLElement }): void {
  const spot = spotOf(event.target);
  if (!spot || event.button !== 0 || (event.type === 'click' && event.detail > 0)) return;
  getSelection()?.removeAllRanges();
  if (event.type === 'mousedown') store.setDragging(true);
  if (event.shiftKey) store.extend(spot, null);
  else store.select(spot, null);
  if (event.type === 'mousedown') drag(store, event.currentTarget, event);
}
