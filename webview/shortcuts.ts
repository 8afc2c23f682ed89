/** The keys that work anywhere in the timeline. */
import { copySelection, selectAll } from './copy';
import type { Store } from './store';

export const SEARCH_BOX = 'search-box';
export const COMMAND_KEY = navigator.userAgent.includes('Mac') ? '⌘' : 'Ctrl+';

function focusSearch(): void {
  const box = document.getElementById(SEARCH_BOX);
  box?.focus();
  if (box instanceof HTMLInputElement) box.select();
}

/** Moves in Flow or Table from wherever the focus is, and leaves the focus there. */
function passToList(list: HTMLElement, { key, shiftKey }: KeyboardEvent): void {
  list.focus({ preventScroll: true });
  list.dispatchEvent(new KeyboardEvent('keydown', { key, shiftKey }));
}

function commandFor(store: Store, event: KeyboardEvent): (() => void) | undefined {
  const { player, seeker, finder } = store;
  const within = (selector: string): boolean =>
    event.target instanceof Element && event.target.closest(selector) !== null;
  const direction = event.shiftKey ? -1 : 1;
  if (event.ctrlKey || event.metaKey) {
    const key = event.shiftKey ? '' : event.key.toLowerCase();
    if (key === 'f') return focusSearch;
    if (key === 'a' && within('.token-list')) return () => selectAll(store);
    // Text that is selected in the ordinary way is copied in the ordinary way.
    const ordinary = within('input, textarea') || getSelection()?.isCollapsed === false;
    return key === 'c' && !ordinary ? () => void copySelection(store, 'text') : undefined;
  }
  if (event.key === 'F8') return () => seeker.toFinding(direction);
  if (event.key === 'F7') return () => seeker.toCall(direction);
  if (event.key === 'F3') return store.state.search === '' ? focusSearch : () => finder.next(direction);
  if (within('input, select, textarea')) return undefined;
  if (event.key.startsWith('Arrow') && !within('.token-list, [role=menu], [role=tree]')) {
    const list = document.querySelector<HTMLElement>('.token-list');
    const isSideways = event.key === 'ArrowLeft' || event.key === 'ArrowRight';
    // Up and down scroll the inspector.
    if (list && (isSideways || !within('.inspector'))) return () => passToList(list, event);
    if (isSideways && store.state.tab === 'grammar')
      return () => player.step(event.key === 'ArrowLeft' ? -1 : 1);
  }
  if (event.key === ',' || event.key === '.') return () => player.step(event.key === '.' ? 1 : -1);
  if (event.key === ' ' && !within('button, vscode-button')) return () => event.repeat || player.toggle();
  if (event.key !== 'Escape' || within('.inspector')) return undefined;
  return () => {
    player.leave();
    store.update({ rangeStart: null });
  };
}

export function listenForShortcuts(store: Store): void {
  document.addEventListener('keydown', (event) => {
    const command = event.altKey || event.defaultPrevented ? undefined : commandFor(store, event);
    if (!command) return;
    event.preventDefault();
    // The editor listens on the window, and would run its own command for the key too.
    event.stopPropagation();
    command();
  });
}
