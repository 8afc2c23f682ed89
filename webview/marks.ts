/** How a token or word stands to the playhead, the selected range and the search. */
import { lastWhere } from '../src/view/bisect';
import type { Spot } from '../src/view/model';
import { compareSpots, inOrder } from '../src/view/places';
import { classes } from './format';
import type { Store } from './store';

/** Gives the classes for what lies from `first` to `last`, both included. */
export type Marker = (first: Spot, last?: Spot) => string;

export function markerOf({ state, player, finder, shown }: Store): Marker {
  const { selection, rangeStart } = state;
  const { hits, currentHit } = finder;
  const byWords = shown?.turn.byWords ?? false;
  // Among tokens, a gap is selected whole.
  const whole = (spot: Spot): Spot => (byWords || spot.token === null ? spot : { ...spot, offset: null });
  const range = selection && rangeStart && inOrder(whole(rangeStart), whole(selection));
  return (first, last = first) => {
    const touches = (from: Spot, to: Spot): boolean =>
      compareSpots(last, from) >= 0 && compareSpots(first, to) <= 0;
    const hit = hits[lastWhere(hits, ({ from }) => compareSpots(from, last) <= 0)];
    const showsWord = byWords || player.showsPlayhead;
    return classes(
      selection && player.showsPlayhead && compareSpots(first, selection) > 0 && 'ahead',
      selection && showsWord && selection.offset !== null && touches(selection, selection) && 'here',
      range && touches(...range) && 'in-range',
      hit && hit.result === undefined && touches(hit.from, hit.to) && 'match',
      currentHit &&
        currentHit.result === undefined &&
        touches(currentHit.from, currentHit.to) &&
        'current-match',
    );
  };
}
