/** The whole run, beside the turn on show. In a narrow view it folds to one line above it. */
import type { JSX } from 'preact';
import { useEffect, useMemo, useRef, useState } from 'preact/hooks';
import { plural } from '../src/base/quote';
import type { FaultGroup, Spot, Story } from '../src/view/model';
import type { QueryAnswer } from '../src/view/session';
import { countFaults, storyRows, type StoryFilter, type StoryRow } from '../src/view/story-rows';
import { classes } from './format';
import { RunGauge } from './gauge';
import { useRedraw } from './hooks';
import { Icon } from './icon';
import type { Store } from './store';
import { StoryList } from './story-list';
import { Sentence } from './text';
import { TurnSwitcher } from './turn-switcher';

/** Matches styles/story.css. */
const WIDE = matchMedia('(min-width: 900px)');

async function goToRow(store: Store, { turn, fault, call }: StoryRow): Promise<void> {
  store.pickTurn(turn.id);
  if (fault) {
    if (fault.token !== null) store.goTo(turn.id, { token: fault.token, offset: null });
    return;
  }
  let spot: Spot | null = null;
  for (let passed = 0; passed <= (call ?? -1); passed++) {
    const ask = { search: 'tool:', turn: turn.id, last: turn.id, direction: 1, inclusive: false } as const;
    const answer: QueryAnswer<'seek'> | undefined = await store.connection.ask('seek', {
      ...ask,
      from: spot,
    });
    if (answer?.hit?.turn !== turn.id || store.state.picked !== turn.id) return;
    spot = answer.hit.from;
  }
  if (spot) store.goTo(turn.id, spot);
}

function summaryOf(story: Story | null, turnCount: number): string {
  const faults = story ? countFaults(story) : 0;
  const unread = story?.unread ?? 0;
  const parts = [
    plural(turnCount, 'turn'),
    faults > 0 && plural(faults, 'fault'),
    unread > 0 && `${unread} unread`,
  ];
  return parts.filter(Boolean).join(' · ');
}

function Groups(props: {
  groups: FaultGroup[];
  chosen: string | null;
  choose: (key: string | null) => void;
}): JSX.Element {
  const { groups, chosen, choose } = props;
  return (
    <div class="story-groups" role="group" aria-label="Kinds of fault">
      {groups.map(({ key, label, severity, mended }) => (
        <button
          key={key}
          class="story-row"
          aria-pressed={key === chosen}
          title={`${label}. Click to show only these turns.`}
          onClick={() => choose(key === chosen ? null : key)}
        >
          <Icon name={mended ? 'shield' : severity} label={mended ? 'mended' : severity} />
          <span class="story-text">
            <Sentence text={label} />
          </span>
        </button>
      ))}
    </div>
  );
}

export function StoryPane({ store }: { store: Store }): JSX.Element {
  const { story } = store.story;
  const redraw = useRedraw();
  useEffect(() => {
    WIDE.addEventListener('change', redraw);
    return () => WIDE.removeEventListener('change', redraw);
  }, []);
  const title = useRef<HTMLButtonElement>(null);
  const [unfolded, setUnfolded] = useState(false);
  const [chosen, setFilter] = useState<StoryFilter>({ faultsOnly: false, group: null, showsSide: false });
  const groups = story?.groups ?? [];
  const group = groups.some(({ key }) => key === chosen.group) ? chosen.group : null;
  const { faultsOnly, showsSide } = chosen;
  const rows = useMemo(() => (story ? storyRows(story, { ...chosen, group }) : []), [story, chosen]);
  const summary = useMemo(() => summaryOf(story, store.turnCount), [story, store.turnCount]);
  const isOpen = story !== null && (WIDE.matches ? !store.state.runFolded : unfolded);

  function toggle(): void {
    if (WIDE.matches) store.update({ runFolded: isOpen });
    else setUnfolded(!isOpen);
  }

  function onPress(row: StoryRow): void {
    if (row.kind === 'fold') return setFilter({ ...chosen, showsSide: !showsSide });
    // In a narrow view the list folds away, and would take the focus with it.
    if (!WIDE.matches) title.current?.focus();
    setUnfolded(false);
    void goToRow(store, row);
  }

  return (
    <section class={classes('story', isOpen && 'open')} aria-label="Run">
      <div class="story-bar">
        <button
          ref={title}
          class="story-title"
          aria-expanded={isOpen}
          disabled={story === null}
          onClick={toggle}
        >
          <Icon name={isOpen ? 'chevron-down' : 'chevron-right'} />
          {summary}
        </button>
        {isOpen && (
          <label class="story-filter">
            <input
              type="checkbox"
              checked={faultsOnly}
              onChange={() => setFilter({ ...chosen, faultsOnly: !faultsOnly, group: null })}
            />
            Faults only
          </label>
        )}
      </div>
      {isOpen && <RunGauge store={store} />}
      {isOpen && groups.length > 0 && (
        <Groups
          groups={groups}
          chosen={group}
          choose={(key) => setFilter({ ...chosen, group: key, faultsOnly: key !== null })}
        />
      )}
      {isOpen && faultsOnly && rows.length === 0 && (
        <p class="empty">No turn that has been read has a fault or a failed call.</p>
      )}
      {isOpen && <StoryList store={store} rows={rows} showsSide={showsSide} onPress={onPress} />}
      <TurnSwitcher store={store} />
      {!isOpen && store.hostState.proxy && <RunGauge store={store} isBrief />}
    </section>
  );
}
