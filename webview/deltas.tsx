/** The stream's deltas, in the order in which the client got them. */
import type { JSX } from 'preact';
import { useLayoutEffect, useMemo, useState } from 'preact/hooks';
import type { DeltaRow } from '../src/view/model';
import { classes, grouped } from './format';
import { useRedraw } from './hooks';
import { Icon } from './icon';
import { PageCache } from './page-cache';
import type { Store } from './store';
import { drawn } from './text';
import type { TabProps } from './token-list';
import { useViewport } from './viewport';
import { plural } from '../src/base/quote';

/** The same as the height of `.text-row`. */
const ROW_HEIGHT = 20;

type Props = TabProps & { count: number };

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
      <span class="line-number">{grouped(index + 1)}</span>
      <span class="delta-field">{row && fieldOf(row)}</span>
      <span class="line">{row && drawn(row.text)}</span>
      <span class={token === null ? 'unknown' : 'link'}>
        {row && (token === null ? 'token unknown' : `token #${token}`)}
      </span>
    </button>
  );
}

function List({ store, shown, count }: Props): JSX.Element {
  const redraw = useRedraw();
  const cache = useMemo(
    () => new PageCache((page) => store.connection.ask('deltas', { turn: shown.id, ...page }), redraw),
    [],
  );
  const viewport = useViewport({
    count,
    rowHeight: ROW_HEIGHT,
    stickToEnd: false,
    onUserScroll: () => undefined,
  });
  useLayoutEffect(() => cache.want(viewport.first, viewport.end, shown));
  const indices = Array.from({ length: viewport.end - viewport.first }, (_, nth) => viewport.first + nth);
  return (
    <div ref={viewport.scroller} class="long-text" tabIndex={0} onScroll={viewport.onScroll}>
      <div class="scrolled" style={{ height: `${viewport.height}px` }}>
        <div style={{ transform: `translateY(${viewport.shift}px)` }}>
          {indices.map((index) => (
            <Row key={index} store={store} index={index} row={cache.row(index)} />
          ))}
        </div>
      </div>
    </div>
  );
}

export function Deltas(props: Props): JSX.Element {
  const [open, setOpen] = useState(true);
  return (
    <section class={classes('deltas', open && 'open')} aria-label="Deltas">
      <button class="text-bar" aria-expanded={open} onClick={() => setOpen(!open)}>
        <Icon name={open ? 'chevron-down' : 'chevron-right'} />
        <b>The stream</b>
        <span class="quiet">{plural(props.count, 'delta')}</span>
      </button>
      {open && <List {...props} />}
    </section>
  );
}
