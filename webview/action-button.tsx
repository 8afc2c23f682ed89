import type { JSX } from 'preact';
import type { Action } from '../src/view/actions';
import { offerOf } from './actions';
import type { Store } from './store';
import { Button } from './toolkit';

interface Props {
  store: Store;
  action: Action;
  /** What it will do. An obstacle takes its place. */
  hint: string;
  appearance?: 'primary' | 'secondary' | 'link';
  children: string;
}

/** Absent where the host cannot do the action, and disabled where it cannot just now. */
export function ActionButton(props: Props): JSX.Element | null {
  const { store, action, hint, appearance = 'secondary', children } = props;
  const offer = offerOf(store, action.name);
  if (!offer) return null;
  const shared = { disabled: offer.obstacle !== null, onClick: () => store.act(action) };
  return (
    <span class="action" title={offer.obstacle ?? hint}>
      {appearance === 'link' ? (
        <button class="link" {...shared}>
          {children}
        </button>
      ) : (
        <Button appearance={appearance} {...shared}>
          {children}
        </Button>
      )}
    </span>
  );
}
