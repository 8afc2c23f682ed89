/** Where a timeline goes once its file has been read. The place that is wanted may lie in the part still to come. */
import type { ViewState } from '../src/view/view-state';
import type { Jump } from './state';
import type { TurnId } from '../src/view/turn-source';

export class Landing {
  private waiting: { turn: TurnId | null; jump: Jump | null; cancelled: boolean } | null = null;

  /** The user has gone somewhere, and is left there. */
  cancel(): void {
    if (this.waiting) this.waiting.cancelled = true;
  }

  /** Notes the latest jump, or else the place that was saved. */
  wait({ shown: turn, anchor }: ViewState, jump: Jump | null): void {
    if (this.waiting?.turn !== turn)
      this.waiting = { turn, jump: anchor && { to: anchor, align: 'top' }, cancelled: false };
    if (jump) this.waiting = { turn, jump, cancelled: false };
  }

  /** With no place to return to, it is as if the turn had just been opened. */
  land(state: ViewState, live: boolean): Jump | null {
    const { waiting } = this;
    this.waiting = null;
    if (waiting?.turn !== state.shown || waiting.cancelled || state.following) return null;
    if (waiting.jump) return waiting.jump;
    state.following = live;
    return state.selection && !live ? { to: state.selection, align: 'center' } : null;
  }
}
