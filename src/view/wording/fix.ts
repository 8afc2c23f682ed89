/** How a fix is offered. */
import type { Button } from '../document';
import { type Fix, hooksText, isApplicable } from '../fixes';

export function applyButton(fix: Fix): Button | undefined {
  if (!isApplicable(fix)) return undefined;
  return {
    kind: 'button',
    label: 'Apply',
    press: { name: 'apply', fix },
    appearance: 'primary',
    hint: `Has the proxy use this for each of your agent's requests, until you undo it in the status bar: ${hooksText(fix.hooks)}.`,
  };
}
