import { render, type JSX } from 'preact';
import { SNAPSHOT_ELEMENT } from '../src/view/snapshot';
import type { PageData } from '../src/view/html';
import { showDocument } from './document-page';
import { editorHost, type Host, pageHost } from './host';
import { listenForShortcuts } from './shortcuts';
import { Store } from './store';
import './styles/index.css';
import { readingLabel } from '../src/view/overview';
import { announcement, Findings } from './findings';
import { GuardLine } from './guard-line';
import { Header } from './header';
import { useRedraw } from './hooks';
import { Icon } from './icon';
import { Inspector } from './inspector';
import { PlayerBar } from './player-bar';
import { StoryPane } from './story-pane';
import { Strip } from './strip';
import { Tabs } from './tabs';
import { TaskLine } from './task-line';
import { Sentence } from './text';
import { Button } from './toolkit';

/** An empty capture. The commonest reason is an agent that still talks to the server itself. */
function NoTurns({ store }: { store: Store }): JSX.Element {
  const { proxy } = store.hostState;
  if (!proxy) return <p class="empty">No turns yet. Requests appear here as they are recorded.</p>;
  if (proxy.paused) return <p class="empty">No turns yet, and recording is paused.</p>;
  if (proxy.agent) return <p class="empty">No turns yet. Give {proxy.agent} a task in its terminal.</p>;
  return (
    <div class="empty no-turns">
      <p>No turns yet. Give your agent this base URL, in place of the server’s:</p>
      <code>{proxy.address}</code>
      <div class="next-steps">
        <Button appearance="primary" onClick={() => store.run('copyAgentRecipe')}>
          Copy agent recipe…
        </Button>
        <Button appearance="secondary" onClick={() => store.copy(proxy.address)}>
          Copy address
        </Button>
        <Button appearance="secondary" onClick={() => store.run('doctor')}>
          Check this set-up
        </Button>
      </div>
    </div>
  );
}

function App({ store }: { store: Store }): JSX.Element {
  store.onChange = useRedraw();
  const { overview, shown } = store;
  const problem = overview?.problem ?? store.error;
  const isInspecting =
    store.state.selection !== null && !store.inspectorWaits && store.finder.currentHit?.result === undefined;
  return (
    <main class="timeline">
      {/* It comes first, so that its buttons stay under the pointer from turn to turn. */}
      {store.turnCount > 0 && <PlayerBar store={store} />}
      <div class="stage">
        {store.turnCount > (store.hostState.proxy ? 0 : 1) && <StoryPane store={store} />}
        <div class="turn">
          <div class="summary">
            {overview && <Header store={store} overview={overview} />}
            {shown?.turn.guard && <GuardLine key={shown.id} store={store} guard={shown.turn.guard} />}
            {shown && <Findings store={store} shown={shown} />}
          </div>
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
          <TaskLine store={store} />
          <div class={`panes on-${store.state.tab}`}>
            <Tabs store={store} />
            {shown && isInspecting && <Inspector key={shown.id} store={store} shown={shown} />}
          </div>
          {shown && <Strip store={store} shown={shown} />}
        </div>
      </div>
      <div class="unseen" role="status" aria-live="polite">
        {announcement(shown?.turn)}
      </div>
    </main>
  );
}

function showTimeline(host: Host, root: HTMLElement): void {
  const store = new Store(host);
  listenForShortcuts(store);
  for (const type of ['pointerdown', 'keydown', 'input', 'wheel'])
    addEventListener(type, () => store.story.stay(), { capture: true, passive: true });
  render(<App store={store} />, root);
}

const root = document.getElementById('root') ?? document.body;
const snapshot = document.getElementById(SNAPSHOT_ELEMENT)?.textContent;
const { path, result } = JSON.parse(root.dataset.page ?? '{}') as PageData;
// The editor adds this to what a row of the run gives to the commands of its menu.
root.dataset.vscodeContext = JSON.stringify({ path });
if (result) showDocument(result, root);
else showTimeline(snapshot ? pageHost(snapshot) : editorHost(path), root);
