import type { JSX } from 'preact';
import type { Action } from '../src/view/actions';
import type { Button as ButtonWords } from '../src/view/document';
import { isSameFix } from '../src/view/fixes';
import { offerOf } from './actions';
import { Icon } from './icon';
import type { Store } from './store';
import { Button } from './toolkit';

interface Props {
  /** What it will do. */
  hint: string | undefined;
  appearance?: 'primary' | 'secondary' | 'link';
  children: string;
}

export function LinkOrButton(props: Props & { disabled?: boolean; onClick: () => void }): JSX.Element {
  const { hint, appearance = 'secondary', ...rest } = props;
  return (
    <span class="action" title={hint}>
      {appearance === 'link' ? (
        <button class="link" {...rest} />
      ) : (
        <Button appearance={appearance} {...rest} />
      )}
    </span>
  );
}

/** Absent where the host cannot do the action, and disabled, with the reason as its hint, where it cannot just now. */
export function ActionButton(props: Props & { store: Store; action: Action }): JSX.Element | null {
  const { store, action, hint, ...rest } = props;
  const offer = offerOf(store, action.name);
  if (!offer) return null;
  const { obstacle } = offer;
  return (
    <LinkOrButton
      {...rest}
      hint={obstacle ?? hint}
      disabled={obstacle !== null}
      onClick={() => store.act(action)}
    />
  );
}

/** A document's button, in the timeline. */
export function drawButton(
  store: Store,
  { label, press, hint, appearance }: ButtonWords,
): JSX.Element | null {
  if (typeof press === 'string') return null;
  if (press.name === 'apply' && store.hostState.applied?.some((fix) => isSameFix(fix, press.fix))) {
    return (
      <span class="action tone-good" title="The proxy uses this for each request. Undo it in the status bar.">
        <Icon name="check" /> Applied
      </span>
    );
  }
  return (
    <ActionButton store={store} action={press} hint={hint} appearance={appearance}>
      {label}
    </ActionButton>
  );
}
