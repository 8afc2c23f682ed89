/** A page of the editor that shows one result, such as a comparison. Each button posts its message. */
import { render, type JSX } from 'preact';
import type { Button as ButtonWords } from '../src/view/document';
import type { DocumentPage } from '../src/view/html';
import { drawBlocks, DrawButton } from './document';
import { LinkOrButton } from './action-button';

export function showDocument({ blocks, state, look }: DocumentPage, root: HTMLElement): void {
  const api = acquireVsCodeApi<object>();
  api.setState({ ...api.getState(), ...state });
  const drawButton = ({ label, press, hint, appearance }: ButtonWords): JSX.Element => (
    <LinkOrButton appearance={appearance} hint={hint} onClick={() => api.postMessage(press)}>
      {label}
    </LinkOrButton>
  );
  render(
    <DrawButton.Provider value={drawButton}>
      <main class={`document blocks ${look}`}>{drawBlocks(blocks)}</main>
    </DrawButton.Provider>,
    root,
  );
}
