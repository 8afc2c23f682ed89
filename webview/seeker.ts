/** Goes to the next finding, call or match, through the capture and round its end. */
import { drawnText } from '../src/view/glyphs';
import type { Direction } from '../src/view/playback';
import type { Sought } from '../src/view/search';
import { pause } from './pause';
import type { Store } from './store';

export class Seeker {
  private queue = Promise.resolve();
  private serial = 0;

  constructor(private readonly store: Store) {}

  /** The user went elsewhere, and a slow search must not take them away again. */
  cancel(): void {
    this.serial++;
  }

  toFinding(direction: Direction): void {
    this.seek(null, direction, false, (hit) => {
      if (hit) this.store.announce(drawnText(hit.label ?? '', true).replaceAll('`', ''));
      else this.store.notify('No errors or warnings.');
    });
  }

  toCall(direction: Direction): void {
    this.seek('tool:', direction, false, (hit) => {
      if (hit) this.store.announce(`Call ${drawnText(hit.label ?? '', true)}, turn ${hit.turn + 1}`);
      else this.store.notify('No calls.');
    });
  }

  /** A `search` of `null` looks for findings. Each seek starts from where the one before it arrived. */
  seek(
    search: string | null,
    direction: Direction,
    inclusive: boolean,
    done?: (hit: Sought['hit']) => void,
  ): void {
    const { store, serial } = this;
    store.player.leave();
    store.onChange();
    this.queue = this.queue.then(async () => {
      const { position } = store;
      if (!position) return;
      // Typing starts at the top of the turn, unless the user has gone somewhere in it.
      const from = inclusive && !store.state.selectedByUser ? null : position.spot;
      let seek = { turn: position.turn, from, direction, inclusive };
      let wrapped = false;
      while (serial === this.serial) {
        const sought = await store.connection.ask('seek', { search, ...seek });
        if (!sought || serial !== this.serial) return;
        const { hit, resume } = sought;
        if (hit) store.goTo(hit.turn, hit.from);
        const searchedAll = wrapped && (resume === null || (resume - position.turn) * direction > 0);
        if (hit || searchedAll) return done?.(hit);
        wrapped ||= resume === null;
        seek = { ...seek, from: null, turn: resume ?? (direction > 0 ? 0 : store.turnCount - 1) };
        if (resume !== null && search === null)
          store.notify(`Reading turn ${resume + 1}…`, { spoken: false });
        await pause(0);
      }
    });
  }
}
