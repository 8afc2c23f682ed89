import type { JSX } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import { SEARCH_FORMS } from '../src/view/search-syntax';
import type { HitCount } from './finder';
import { classes } from './format';
import { COMMAND_KEY, SEARCH_BOX } from './shortcuts';
import type { Store } from './store';
import { ToolButton } from './icon';
import { formatCount, plural } from '../src/base/quote';

function describe({ total, current, counting }: HitCount): string {
  if (total === 0) return counting ? 'Searching…' : 'No results';
  if (current !== null) return `${formatCount(current)} of ${formatCount(total)}${counting ? '+' : ''}`;
  return counting ? `${formatCount(total)}+ results` : plural(total, 'result');
}

export function SearchBox({ store }: { store: Store }): JSX.Element {
  const { finder } = store;
  const { tally, problem } = finder;
  const text = store.state.search;
  const box = useRef<HTMLInputElement>(null);
  const unreadable = tally?.unreadable ? `${plural(tally.unreadable, 'turn')} could not be read.` : null;
  const remark = problem ?? unreadable;
  // A search that was typed in a tab with a text of its own has yet to count the turns.
  useEffect(() => finder.refresh(), [finder.textTab]);

  function onKeyDown(event: KeyboardEvent): void {
    if (event.isComposing) return;
    if (event.key === 'Enter') finder.next(event.shiftKey ? -1 : 1);
    else if (event.key === 'Escape') {
      finder.type('');
      box.current?.blur();
      document.querySelector<HTMLElement>('.token-list')?.focus();
    } else return;
    event.preventDefault();
  }

  return (
    <div class="search" role="search">
      <div class="search-field">
        <input
          ref={box}
          id={SEARCH_BOX}
          type="search"
          aria-label="Search"
          aria-describedby="search-help"
          aria-invalid={problem !== null}
          title={`Search ${finder.textTab ? `this ${finder.textTab}` : 'every turn'} (${COMMAND_KEY}F)`}
          placeholder={finder.textTab ? `Search the ${finder.textTab}` : 'Search text, token:, id:, p<'}
          autocomplete="off"
          spellcheck={false}
          value={text}
          onInput={(event) => finder.type(event.currentTarget.value)}
          onKeyDown={onKeyDown}
        />
        <span
          class={classes('tally', tally?.total === 0 && !tally.counting && 'none')}
          aria-live="polite"
          aria-busy={tally?.counting}
        >
          {tally && describe(tally)}
        </span>
        {/* A click in it must leave the focus in the box. */}
        <div
          id="search-help"
          class="popup"
          hidden={text !== '' && !remark}
          onMouseDown={(event) => event.preventDefault()}
        >
          {remark ? (
            <p role="alert">{remark}</p>
          ) : (
            SEARCH_FORMS.map(({ prefix, example, meaning }) => (
              <button tabIndex={-1} onClick={() => finder.type(prefix)}>
                <span>{meaning}</span> <span class="example">{example}</span>
              </button>
            ))
          )}
        </div>
      </div>
      <ToolButton
        label="Previous match"
        keys="Shift+F3"
        icon="arrow-up"
        disabled={!tally?.total}
        onClick={() => finder.next(-1)}
      />
      <ToolButton
        label="Next match"
        keys="F3"
        icon="arrow-down"
        disabled={!tally?.total}
        onClick={() => finder.next(1)}
      />
    </div>
  );
}
