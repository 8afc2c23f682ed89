/** What the view keeps while it is hidden or reloaded. */
import { asNumber, asObject, asString } from '../base/json';
import type { Spot } from './model';
import { asSpot } from './protocol';
import type { TurnId } from './turn-source';

export interface ViewState {
  /** The turn that the user picked; `null` follows the newest. */
  picked: TurnId | null;
  /** The turn that the fields below are about. */
  shown: TurnId | null;
  tab: string;
  selection: Spot | null;
  /** The other end of a selected range. */
  rangeStart: Spot | null;
  /** The user made the selection, so a finding must not take it away. */
  selectedByUser: boolean;
  /** What is at the top of the list. A row number would not survive a change of width. */
  anchor: Spot | null;
  following: boolean;
  runFolded: boolean;
  speed: number;
  search: string;
}

/** The state may come from another version, so whatever is not understood takes its default. */
export function readViewState(saved: unknown): ViewState {
  const fields = asObject(saved) ?? {};
  return {
    picked: asString(fields.picked) ?? null,
    shown: asString(fields.shown) ?? null,
    tab: asString(fields.tab) ?? 'flow',
    selection: asSpot(fields.selection) ?? null,
    rangeStart: asSpot(fields.rangeStart) ?? null,
    selectedByUser: fields.selectedByUser === true,
    anchor: asSpot(fields.anchor) ?? null,
    following: fields.following === true,
    runFolded: fields.runFolded === true,
    speed: Math.max(0.1, asNumber(fields.speed) ?? 1),
    search: asString(fields.search) ?? '',
  };
}
