import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { drawnText } from '../src/view/glyphs';
import type { Overview, TurnChoice, TurnOverview } from '../src/view/model';
import { ActionButton } from './action-button';
import { EXPORT_HINT, offerOf } from './actions';
import { DialectPicker } from './choices';
import { grouped } from './format';
import { useAnswer } from './hooks';
import { Icon, IconButton } from './icon';
import { Menu } from './menu';
import type { Store } from './store';
import { Button } from './toolkit';
import { ACTION_NAMES, readAction, traitsOf } from '../src/view/actions';
import { plural } from '../src/base/quote';

/** The list holds this many turns around the one on show. */
const LISTED_TURNS = 200;

function describeChoice({ index, title, faults, live }: TurnChoice): string {
  const parts = [
    title && drawnText(title.slice(0, 60), true),
    faults > 0 && plural(faults, 'finding'),
    live && 'live',
  ];
  return [`Turn ${index + 1}`, ...parts].filter(Boolean).join(' · ');
}

function TurnSwitcher({ store, index, count }: { store: Store; index: number; count: number }): JSX.Element {
  const [opened, setOpened] = useState(0);
  const first = Math.max(0, Math.min(index - LISTED_TURNS / 2, count - LISTED_TURNS));
  const turn = store.shown?.turn;
  const { id, previous = null, next = null, renumberings } = store.overview ?? {};
  const choices = useAnswer(
    () => store.connection.ask('turns', { first, count: LISTED_TURNS }),
    [id, renumberings, count, opened, turn?.title, turn?.status.kind, turn?.findings.length],
  );
  return (
    <nav class="turn-switcher" aria-label="Turns">
      {store.state.picked !== null && (
        <Button appearance="secondary" onClick={() => store.pickTurn(null)}>
          Follow newest
        </Button>
      )}
      <IconButton
        icon="chevron-left"
        label="Previous turn"
        disabled={previous === null}
        onClick={() => store.pickTurn(previous)}
      />
      <select
        aria-label="Turn"
        onFocus={() => setOpened(opened + 1)}
        onChange={(event) => store.pickTurn(choices?.[event.currentTarget.selectedIndex]?.id ?? null)}
      >
        {choices?.map((choice) => (
          <option key={choice.id} value={choice.index} selected={choice.id === (store.state.picked ?? id)}>
            {describeChoice(choice)}
          </option>
        ))}
      </select>
      <span class="quiet">of {grouped(count)}</span>
      <IconButton
        icon="chevron-right"
        label="Next turn"
        disabled={next === null}
        onClick={() => store.pickTurn(next)}
      />
    </nav>
  );
}

function MoreActions({ store }: { store: Store }): JSX.Element | null {
  const items = ACTION_NAMES.flatMap((name) => {
    const [title, offer, action] = [traitsOf(name).menuTitle, offerOf(store, name), readAction({ name })];
    return title && offer && action ? { title, ...offer, run: () => store.act(action) } : [];
  });
  return items.length > 0 ? (
    <Menu label="More actions" items={items}>
      <Icon name="ellipsis" />
    </Menu>
  ) : null;
}

function factsOf(turn: TurnOverview): string[] {
  const { tokenCount, withheldCount, tokensPerSecond } = turn;
  const withheld = withheldCount > 0 ? ` (${grouped(withheldCount)} withheld)` : '';
  const textOnly = turn.textInferred ? 'inferred text, no tokens' : 'text only, no tokens';
  return [
    tokenCount === 0 && turn.flowRows > 0 ? textOnly : plural(tokenCount, 'token') + withheld,
    tokensPerSecond !== null &&
      `${grouped(Number(tokensPerSecond.toFixed(tokensPerSecond < 10 ? 1 : 0)))} tok/s`,
    turn.server,
    turn.grammar,
  ].filter((fact) => typeof fact === 'string');
}

export function Header({ store, overview }: { store: Store; overview: Overview }): JSX.Element {
  const { turn, index, turnCount } = overview;
  return (
    <header class="header">
      <div class="identity">
        <h1>{drawnText(turn?.title ?? overview.title, true)}</h1>
        {turn && (
          <span class={`status ${turn.status.kind}`}>
            {turn.status.kind !== 'ended' && overview.reading === null && (
              <Icon name={turn.status.kind === 'live' ? 'live' : 'warning'} />
            )}
            {turn.status.text}
          </span>
        )}
        {turn && factsOf(turn).map((fact) => <span>{drawnText(fact, true)}</span>)}
      </div>
      <div class="actions">
        {turn && turn.flowRows > 0 && <DialectPicker store={store} dialect={turn.dialect} />}
        {index !== null && turnCount > 1 && <TurnSwitcher store={store} index={index} count={turnCount} />}
        <ActionButton store={store} action={{ name: 'exportReport' }} hint={EXPORT_HINT}>
          Export report
        </ActionButton>
        <MoreActions store={store} />
      </div>
      {turn?.label && <p class="label">{drawnText(turn.label, true)}</p>}
    </header>
  );
}
