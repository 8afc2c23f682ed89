/** What the view keeps while it is hidden or reloaded. */
import * as v from 'valibot';
import { flagOrFalse, number, text, textOrEmpty, withDefault } from '../trace/fields';
import { SPOT_SCHEMA } from './protocol';

const turn = withDefault(v.nullable(text), null);
const spot = withDefault(v.nullable(SPOT_SCHEMA), null);

/** The state may come from another version, so whatever is not understood takes its default. */
const VIEW_STATE = v.object({
  /** The turn that the user picked; `null` follows the newest. */
  picked: turn,
  /** The turn that the fields below are about. */
  shown: turn,
  tab: withDefault(text, 'flow'),
  selection: spot,
  /** The other end of a selected range. */
  rangeStart: spot,
  /** The user made the selection, so a finding must not take it away. */
  selectedByUser: flagOrFalse,
  /** What is at the top of the list. A row number would not survive a change of width. */
  anchor: spot,
  following: flagOrFalse,
  runFolded: flagOrFalse,
  speed: withDefault(v.pipe(number, v.toMinValue(0.1)), 1),
  search: textOrEmpty,
});

export type ViewState = v.InferOutput<typeof VIEW_STATE>;

export function readViewState(saved: unknown): ViewState {
  return v.parse(VIEW_STATE, Object(saved));
}
