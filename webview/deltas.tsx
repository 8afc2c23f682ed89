/** The stream's deltas, in the order in which the client got them. */
import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { DeltaRow } from '../src/view/model';
import { classes } from './format';
import { Icon } from './icon';
import type { Store } from './store';
import { drawn } from './text';
import type { TabProps } from './token-list';
import { formatCount, plural } from '../src/base/quote';
import { PagedRows } from './long-text';

function fieldOf({ kind, call }: DeltaRow): string {
  if (kind === 'content') return 'answer';
  return kind === 'reasoning' ? kind : `call ${call + 1} ${kind === 'call' ? 'name' : kind}`;
}

function Row({ store, index, row }: { store: Store; index: number; row: DeltaRow | undefined }): JSX.Element {
  const token = row?.token ?? null;
  return (
    <button
      class={classes('text-row delta', token !== null && token === store.state.selection?.token && 'current')}
      disabled={token === null}
      onClick={() => store.select({ token, offset: null }, null)}
    >
      <span class="line-number">{formatCount(index + 1)}</span>
      <span class="delta-field">{row && fieldOf(row)}</span>
      <span class="line">{row && drawn(row.text)}</span>
      <span class={token === null ? 'unknown' : 'link'}>
        {row && (token === null ? 'token unknown' : `token #${token}`)}
      </span>
    </button>
  );
}

export function Deltas({ store, shown, count }: TabProps & { count: number }): JSX.Element {
  const [open, setOpen] = useState(true);
  return (
    <section class={classes('deltas', open && 'open')} aria-label="Deltas">
      <button class="text-bar" aria-expanded={open} onClick={() => setOpen(!open)}>
        <Icon name={open ? 'chevron-down' : 'chevron-right'} />
        <b>The stream</b>
        <span class="quiet">{plural(count, 'delta')}</span>
      </button>
      {open && (
        <PagedRows
          count={count}
          version={shown}
          fetchPage={(page) => store.connection.ask('deltas', { turn: shown.id, ...page })}
          drawRow={(row, index) => <Row key={index} store={store} index={index} row={row} />}
        />
      )}
    </section>
  );
}
