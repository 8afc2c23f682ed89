/** What can be done to a capture's turn on the disk. */
import type { TurnId } from '../src/view/turn-source';
import type { MenuItem } from './menu';
import type { Store } from './store';

/** `undefined` where turns can be neither kept nor deleted. */
export function isKept(store: Store, turn: TurnId): boolean | undefined {
  return store.hostState.kept?.includes(turn);
}

export function storageItems(store: Store, turn: TurnId): MenuItem[] {
  const kept = isKept(store, turn);
  if (kept === undefined) return [];
  const commands = [
    kept ? (['unkeepTurn', 'Unkeep turn'] as const) : (['keepTurn', 'Keep turn'] as const),
    ['saveTurn', 'Save turn as…'],
    ['reveal', 'Reveal on disk'],
    ['deleteTurn', 'Delete turn…'],
  ] as const;
  return commands.map(([command, title]) => ({
    title,
    obstacle: null,
    run: () => store.runOnTurn(command, turn),
  }));
}

/** Has the editor open the menu that package.json gives for a row of the run. */
export function menuContext(store: Store, turn: TurnId): string {
  const kept = isKept(store, turn);
  const tokenscopeStore = kept === undefined ? undefined : kept ? 'kept' : 'stored';
  return JSON.stringify({
    webviewSection: 'tokenscopeTurn',
    preventDefaultContextMenuItems: true,
    turn,
    tokenscopeStore,
  });
}
