/** What the store's helpers may see of it. The store builds them, so they do not import it. */
import type { HostState } from '../src/view/actions';
import type { Overview, Spot, TurnOverview } from '../src/view/model';
import type { TurnId } from '../src/view/turn-source';
import type { ViewState } from '../src/view/view-state';
import type { HostConnection } from './connection';

export type Align = 'top' | 'center' | 'nearest';

/** A request that the list scroll. */
export interface Jump {
  to: Spot | 'end';
  align: Align;
}

/** The turn on show. A new object means that anything asked about it earlier may be stale. */
export interface ShownTurn {
  id: TurnId;
  /** For numbering only: it changes when an earlier turn is deleted. */
  index: number;
  columns: number;
  turn: TurnOverview;
}

export interface Position {
  turn: TurnId;
  spot: Spot | null;
}

export interface TimelineState {
  readonly connection: HostConnection;
  readonly state: ViewState;
  readonly hostState: HostState;
  readonly overview: Overview | null;
  readonly shown: ShownTurn | null;
  readonly position: Position | null;
  readonly task: HostState['tasks'][number] | undefined;
  readonly openFinding: string | null;
  /** Nothing more will come: it is a plain page. */
  readonly isSaved: boolean;
  readonly reading: boolean;
  readonly turnCount: number;
  goTo(turn: TurnId, spot: Spot): void;
  setFollowing(following: boolean): void;
  update(change: Partial<ViewState>): void;
  announce(text: string): void;
  notify(text: string, options?: { spoken?: boolean }): void;
  onChange(): void;
}
