import type { JSX } from 'preact';
import { drawnText } from '../src/view/glyphs';
import type { Overview, TurnOverview } from '../src/view/model';
import { speedText } from '../src/view/wording/turn';
import { ActionButton } from './action-button';
import { EXPORT_HINT, findingInHand, offerOf } from './actions';
import { Icon } from './icon';
import { Menu, type MenuItem } from './menu';
import { storageItems } from './storage-menu';
import type { Store } from './store';
import { ACTION_NAMES, ACTION_SCHEMA, traitsOf } from '../src/view/actions';
import { decode } from '../src/base/decode';
import { plural } from '../src/base/quote';

function MoreActions({ store }: { store: Store }): JSX.Element | null {
  const items = ACTION_NAMES.flatMap((name): MenuItem | [] => {
    const [title, offer, action] = [
      traitsOf(name).menuTitle,
      offerOf(store, name),
      decode(ACTION_SCHEMA, { name }),
    ];
    return title && offer && action ? { title, ...offer, run: () => store.act(action) } : [];
  });
  if (store.shown) items.push(...storageItems(store, store.shown.id));
  return items.length > 0 ? (
    <Menu label="More actions" items={items}>
      <Icon name="ellipsis" />
    </Menu>
  ) : null;
}

function factsOf(turn: TurnOverview): string[] {
  const { tokenCount, tokensPerSecond } = turn;
  const textOnly = turn.textInferred ? 'inferred text, no tokens' : 'text only, no tokens';
  return [
    tokenCount === 0 && turn.flowRows > 0 ? textOnly : plural(tokenCount, 'token'),
    tokensPerSecond !== null && speedText(tokensPerSecond),
    turn.server,
  ].filter((fact) => typeof fact === 'string');
}

export function Header({ store, overview }: { store: Store; overview: Overview }): JSX.Element {
  const { turn } = overview;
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
        <ActionButton
          store={store}
          action={{ name: 'exportReport', finding: findingInHand(store)?.id }}
          hint={EXPORT_HINT}
        >
          Export report
        </ActionButton>
        <MoreActions store={store} />
      </div>
      {turn?.label && (
        <p class="label" title={turn.label}>
          {drawnText(turn.label, true)}
        </p>
      )}
    </header>
  );
}
