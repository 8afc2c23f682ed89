/** The only file that knows the toolkit, so that it can be replaced. */
import { provideVSCodeDesignSystem, vsCodeButton } from '@vscode/webview-ui-toolkit';
import { h, type ComponentChildren, type VNode } from 'preact';

provideVSCodeDesignSystem().register(vsCodeButton());

interface ButtonProps {
  appearance: 'primary' | 'secondary' | 'icon';
  /** Needed where there is only an icon. */
  label?: string;
  disabled?: boolean;
  onClick: () => void;
  children: ComponentChildren;
}

export function Button({ label, disabled = false, children, ...rest }: ButtonProps): VNode<object> {
  const attributes: object = { ...rest, disabled, ...(label && { 'aria-label': label, title: label }) };
  return h<object>('vscode-button' as never, attributes, children);
}
