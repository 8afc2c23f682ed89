import type { JSX } from 'preact';
import { Icon, type IconName } from './icon';

interface Props {
  label: string;
  keys: string;
  icon: IconName;
  disabled?: boolean;
  onClick: () => void;
}

export function ToolButton({ label, keys, icon, ...rest }: Props): JSX.Element {
  return (
    <button class="tool" aria-label={label} aria-keyshortcuts={keys} title={`${label} (${keys})`} {...rest}>
      <Icon name={icon} />
    </button>
  );
}
