/** Steps through the turns in the order of time, which the run's list gives up for whole conversations. */
import type { JSX } from 'preact';
import { formatCount } from '../src/base/quote';
import { useAnswer } from './hooks';
import { IconButton } from './icon';
import type { Store } from './store';

/** The list holds this many turns around the one on show. */
const LISTED_TURNS = 200;

export function TurnSwitcher({ store }: { store: Store }): JSX.Element {
  const { id, index, previous = null, next = null, renumberings } = store.overview ?? {};
  const count = store.turnCount;
  const first = Math.max(0, Math.min((index ?? 0) - LISTED_TURNS / 2, count - LISTED_TURNS));
  const choices = useAnswer(
    () => store.connection.ask('turns', { first, count: LISTED_TURNS }),
    [first, renumberings, count],
  );
  return (
    <nav class="turn-switcher" aria-label="Turns">
      {store.state.picked !== null && !store.isSaved && (
        <button class="link" onClick={() => store.pickTurn(null)}>
          Follow newest
        </button>
      )}
      <IconButton
        icon="chevron-left"
        label="Previous turn"
        disabled={previous === null}
        onClick={() => store.pickTurn(previous)}
      />
      <select
        aria-label="Turn"
        onChange={(event) => store.pickTurn(choices?.[event.currentTarget.selectedIndex]?.id ?? null)}
      >
        {choices?.map((choice) => (
          <option key={choice.id} value={choice.index} selected={choice.id === (store.state.picked ?? id)}>
            Turn {choice.index + 1}
          </option>
        ))}
      </select>
      <span class="quiet">of {formatCount(count)}</span>
      <IconButton
        icon="chevron-right"
        label="Next turn"
        disabled={next === null}
        onClick={() => store.pickTurn(next)}
      />
    </nav>
  );
}
