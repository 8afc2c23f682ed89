/** Steps through the turns in the order of time, which the run's list gives up for whole conversations. */
import type { JSX } from 'preact';
import { formatCount } from '../src/base/quote';
import { IconButton } from './icon';
import type { Store } from './store';

/** The list holds this many turns around the one on show. */
const LISTED_TURNS = 200;

export function TurnSwitcher({ store }: { store: Store }): JSX.Element {
  const { index, previous = null, next = null } = store.overview ?? {};
  const count = store.turnCount;
  const first = Math.max(0, Math.min((index ?? 0) - LISTED_TURNS / 2, count - LISTED_TURNS));
  const listed = Array.from({ length: Math.min(count, LISTED_TURNS) }, (_, nth) => first + nth);
  async function pick(wanted: number): Promise<void> {
    store.pickTurn((await store.connection.ask('turnAt', { index: wanted })) ?? null);
  }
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
        value={index ?? 0}
        onChange={(event) => void pick(Number(event.currentTarget.value))}
      >
        {listed.map((each) => (
          <option key={each} value={each}>
            Turn {each + 1}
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
