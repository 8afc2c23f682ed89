import type { JSX } from 'preact';
import { readingLabel } from '../src/view/overview';
import { announcement, Findings } from './findings';
import { Header } from './header';
import { useRedraw } from './hooks';
import { Icon } from './icon';
import { Inspector } from './inspector';
import { NoTurns } from './no-turns';
import { PlayerBar } from './player-bar';
import type { Store } from './store';
import { Strip } from './strip';
import { Tabs } from './tabs';
import { TaskLine } from './task-line';
import { Sentence } from './text';

export function App({ store }: { store: Store }): JSX.Element {
  store.onChange = useRedraw();
  const { overview, shown } = store;
  const problem = overview?.problem ?? store.error;
  return (
    <main class="timeline">
      {/* It comes first, so that its buttons stay under the pointer from turn to turn. */}
      {store.turnCount > 0 && <PlayerBar store={store} />}
      {overview && <Header store={store} overview={overview} />}
      {problem && (
        <p class="problem" role="alert">
          <Icon name="error" />
          <Sentence text={problem} />
        </p>
      )}
      {!overview && !problem && <p class="empty">Loading…</p>}
      {overview?.turnCount === 0 &&
        (overview.reading === null ? (
          <NoTurns store={store} />
        ) : (
          <p class="empty">{readingLabel(overview.reading)}</p>
        ))}
      {shown && <Findings store={store} shown={shown} />}
      <TaskLine store={store} />
      {shown && <Strip store={store} shown={shown} />}
      <div class="panes">
        <Tabs store={store} />
        {shown && <Inspector key={shown.id} store={store} shown={shown} />}
      </div>
      <div class="unseen" role="status" aria-live="polite">
        {announcement(shown?.turn)}
      </div>
    </main>
  );
}
