/** The player's controls, the search box and the ways to copy. */
import type { JSX } from 'preact';
import type { ExcerptForm } from '../src/view/excerpt';
import type { Direction } from '../src/view/playback';
import { copyObstacle, copySelection } from './copy';
import { Icon, ToolButton } from './icon';
import { Menu, type MenuItem } from './menu';
import { SPEEDS } from './player';
import { SearchBox } from './search-box';
import { COMMAND_KEY } from './shortcuts';
import type { Store } from './store';

const COPIES: { form: ExcerptForm; title: string; keys?: string }[] = [
  { form: 'text', title: 'Copy as text', keys: `${COMMAND_KEY}C` },
  { form: 'ids', title: 'Copy as IDs' },
  { form: 'dump', title: 'Copy as dump' },
];

function Skip(props: { noun: string; keys: string; go: (direction: Direction) => void }): JSX.Element {
  const { noun, keys, go } = props;
  return (
    <div class="tools skip">
      <ToolButton
        label={`Previous ${noun}`}
        keys={`Shift+${keys}`}
        icon="chevron-left"
        onClick={() => go(-1)}
      />
      <span aria-hidden>{noun}</span>
      <ToolButton label={`Next ${noun}`} keys={keys} icon="chevron-right" onClick={() => go(1)} />
    </div>
  );
}

export function PlayerBar({ store }: { store: Store }): JSX.Element {
  const { player, seeker } = store;
  const copies = COPIES.map(({ form, ...item }): MenuItem => ({
    ...item,
    obstacle: copyObstacle(store, form),
    run: () => void copySelection(store, form),
  }));
  const speeds = SPEEDS.map((speed): MenuItem => ({
    title: `${speed}×`,
    checked: speed === store.state.speed,
    obstacle: null,
    run: () => store.update({ speed }),
  }));
  return (
    <section class="player" aria-label="Player">
      <div class="tools">
        <ToolButton label="Previous token" keys="," icon="step-back" onClick={() => player.step(-1)} />
        <ToolButton
          label={player.playing ? 'Pause' : 'Play'}
          keys="Space"
          icon={player.playing ? 'pause' : 'play'}
          onClick={() => player.toggle()}
        />
        <ToolButton label="Next token" keys="." icon="step" onClick={() => player.step(1)} />
        <Menu label="Speed" items={speeds}>
          <span class="speed">{store.state.speed}×</span>
          <Icon name="chevron-down" />
        </Menu>
      </div>
      <Skip noun="finding" keys="F8" go={(direction) => seeker.toFinding(direction)} />
      <Skip noun="call" keys="F7" go={(direction) => seeker.toCall(direction)} />
      <div class="tools finding-and-copying">
        <SearchBox store={store} />
        <Menu label="Copy selection" items={copies}>
          <Icon name="copy" />
        </Menu>
      </div>
      {store.notice !== null && (
        <p class="notice" aria-hidden>
          {store.notice}
        </p>
      )}
      <div class="unseen" aria-live="polite">
        {store.announcement}
      </div>
    </section>
  );
}
