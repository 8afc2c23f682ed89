/** What the guard did with the turn, above its findings. */
import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { GuardView } from '../src/view/model';
import { Breakpoint } from './breakpoint';
import { drawBlocks, drawWords } from './document';
import { classes } from './format';
import { Icon, type IconName } from './icon';
import type { Store } from './store';

const ICONS = {
  mended: 'shield',
  unmended: 'warning',
  held: 'loading',
  stopped: 'pause',
} as const satisfies Record<string, IconName>;

export function GuardLine({ store, guard }: { store: Store; guard: GuardView }): JSX.Element {
  const [open, setOpen] = useState(false);
  const { outcome, headline, steps, breakpoint } = guard;
  const state = outcome ?? (breakpoint ? 'stopped' : 'held');
  return (
    <section class={classes('guard', state)} aria-label="Guard">
      <div class="headline">
        <Icon name={ICONS[state]} />
        <p class="finding-lines" aria-live="polite">
          <span class="guard-result">{drawWords(headline)}</span> {breakpoint && drawWords(breakpoint.offer)}
        </p>
        {steps && (
          <button
            class="tool"
            aria-label="Attempts"
            title="What the guard tried"
            aria-expanded={open}
            onClick={() => setOpen(!open)}
          >
            <Icon name={open ? 'chevron-up' : 'chevron-down'} />
          </button>
        )}
      </div>
      {open && steps && <div class="details">{drawBlocks(steps)}</div>}
      {breakpoint && <Breakpoint store={store} breakpoint={breakpoint} />}
    </section>
  );
}
