import type { JSX } from 'preact';
import { Button } from './toolkit';

/** Each has a rule in styles/icons.css. */
export type IconName =
  | 'error'
  | 'warning'
  | 'note'
  | 'pass'
  | 'shield'
  | 'chevron-left'
  | 'chevron-right'
  | 'chevron-down'
  | 'chevron-up'
  | 'comment'
  | 'dash'
  | 'arrow-down'
  | 'arrow-up'
  | 'play'
  | 'pause'
  | 'step'
  | 'step-back'
  | 'copy'
  | 'ellipsis'
  | 'branch'
  | 'beaker'
  | 'check'
  | 'close'
  | 'star'
  | 'starred'
  | 'trash'
  | 'loading'
  | 'live';

/** With no label it is decoration. */
export function Icon({ name, label }: { name: IconName; label?: string }): JSX.Element {
  const className = `icon icon-${name}`;
  return label ? (
    <span class={className} role="img" aria-label={label} />
  ) : (
    <span class={className} aria-hidden />
  );
}

interface IconButtonProps {
  label: string;
  keys: string;
  icon: IconName;
  disabled?: boolean;
  onClick: () => void;
}

export function ToolButton({ label, keys, icon, ...rest }: IconButtonProps): JSX.Element {
  return (
    <button class="tool" aria-label={label} aria-keyshortcuts={keys} title={`${label} (${keys})`} {...rest}>
      <Icon name={icon} />
    </button>
  );
}

export function IconButton({ icon, ...rest }: Omit<IconButtonProps, 'keys'>): JSX.Element {
  return (
    <Button appearance="icon" {...rest}>
      <Icon name={icon} />
    </Button>
  );
}
