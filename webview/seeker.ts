/** Goes to the next finding, call or match, through the capture and round its end. */
import { drawnText } from '../src/view/glyphs';
import type { Direction } from '../src/view/playback';
import type { Ask } from '../src/view/protocol';
import type { QueryAnswer } from '../src/view/session';
import { pause } from './pause';
import type { TimelineState } from './state';
import type { Player } from './player';

export class Seeker {
  private queue = Promise.resolve();
  private serial = 0;

  constructor(
    private readonly store: TimelineState,
    private readonly player: Player,
  ) {}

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
      if (hit) this.store.announce(`Call ${drawnText(hit.label ?? '', true)}, turn ${hit.index + 1}`);
      else this.store.notify('No calls.');
    });
  }

  /** A `search` of `null` looks for findings. Each seek starts from where the one before it arrived. */
  seek(
    search: string | null,
    direction: Direction,
    inclusive: boolean,
    done?: (hit: QueryAnswer<'seek'>['hit']) => void,
  ): void {
    const { store, serial } = this;
    this.player.leave();
    store.onChange();
    this.queue = this.queue.then(async () => {
      const { position } = store;
      if (!position) return;
      // Typing starts at the top of the turn, unless the user has gone somewhere in it.
      const from = inclusive && !store.state.selectedByUser ? null : position.spot;
      let seek: Ask<'seek'> = { search, turn: position.turn, from, direction, inclusive };
      while (serial === this.serial) {
        const sought = await store.connection.ask('seek', seek);
        if (!sought || serial !== this.serial) return;
        const { hit, resume } = sought;
        if (hit) store.goTo(hit.turn, hit.from);
        const searchedAll = resume === null && seek.last !== undefined;
        if (hit || searchedAll) return done?.(hit);
        // Past the end it goes round, as far as the turn where it began.
        seek = { ...seek, from: null, turn: resume?.turn ?? null, last: resume ? seek.last : position.turn };
        if (resume !== null && search === null)
          store.notify(`Reading turn ${resume.index + 1}…`, { spoken: false });
        await pause(0);
      }
    });
  }
}
