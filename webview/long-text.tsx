/** A text of any length, with line numbers. Only the rows on screen are fetched. */
import type { JSX } from 'preact';
import { useLayoutEffect, useMemo, useRef } from 'preact/hooks';
import type { TextName, TextOutline, TextRow } from '../src/view/model';
import type { TextScope, Page } from '../src/view/protocol';
import { classes } from './format';
import { useAnswer, useRedraw } from './hooks';
import { IconButton } from './icon';
import { PageCache } from './page-cache';
import type { Store } from './store';
import { drawn } from './text';
import type { TabProps } from './token-list';
import { useViewport } from './viewport';

/** The same as the height of `.text-row`. */
const ROW_HEIGHT = 20;
/** The same as the indent of `.wrapped`. */
const INDENT_COLUMNS = 2;

/** A pane of "Raw beside parsed" has half of the width, less its own margin and scroll bar. */
const SIDE_MARGIN_COLUMNS = 1;

const TITLES: Record<TextName, string> = {
  grammar: 'grammar',
  prompt: 'prompt',
  raw: "model's text",
  parsed: "client's message",
};

export interface LongTextData {
  scope: TextScope;
  outline: TextOutline;
}

export function useLongText({ store, shown }: TabProps, name: TextName): LongTextData | undefined {
  const isSide = name === 'raw' || name === 'parsed';
  const token = isSide ? null : (store.state.selection?.token ?? null);
  const width = isSide
    ? Math.floor(store.textColumns / 2) - SIDE_MARGIN_COLUMNS
    : store.textColumns - INDENT_COLUMNS;
  const columns = Math.max(0, width);
  return useAnswer(async () => {
    const scope = { turn: shown.id, columns, name, token };
    const outline = await store.connection.ask('outline', scope);
    return outline && { scope, outline };
  }, [shown, token, columns]);
}

export function CopyText({ store, scope }: { store: Store; scope: TextScope }): JSX.Element {
  async function copy(): Promise<void> {
    const text = await store.connection.ask('wholeText', scope);
    if (text !== undefined) store.copy(text);
  }
  return <IconButton icon="copy" label={`Copy the ${TITLES[scope.name]}`} onClick={() => void copy()} />;
}

function Row({ row, name }: { row: TextRow | undefined; name: TextName }): JSX.Element {
  const parts = row?.parts.map(({ text, marked, look }) => {
    if (look === 'break') return null;
    // Outside a grammar every newline counts, and the last would not be seen.
    const content = drawn(name !== 'grammar' ? text : text.replace(/\r?\n$/, ''), true);
    const style = look && `look-${look}`;
    return marked ? <mark class={style}>{content}</mark> : <span class={style}>{content}</span>;
  });
  return (
    <div class={classes('text-row', row?.parts.some(({ marked }) => marked) && 'current')}>
      <span class="line-number" aria-hidden>
        {row?.line}
      </span>
      <span class={classes('line', row?.line === null && 'wrapped')}>{parts}</span>
    </div>
  );
}

interface PagedRowsProps<Row> {
  count: number;
  /** When it changes, the rows are fetched again. The old ones stay on screen meanwhile. */
  version: unknown;
  fetchPage: (page: Page) => Promise<Row[] | undefined>;
  drawRow: (row: Row | undefined, index: number) => JSX.Element;
  /** With a label, it is a document for screen readers. */
  label?: string;
  /** The row to bring into view, whenever it or its token changes. */
  marked?: { row: number | null; token: number | null };
}

export function PagedRows<Row>(props: PagedRowsProps<Row>): JSX.Element {
  const { count, version, drawRow, label, marked } = props;
  const redraw = useRedraw();
  const latest = useRef(props);
  latest.current = props;
  const cache = useMemo(() => new PageCache((page) => latest.current.fetchPage(page), redraw), []);
  const viewport = useViewport({ count, rowHeight: ROW_HEIGHT });
  useLayoutEffect(() => cache.want(viewport.first, viewport.end, version));
  const measured = viewport.height > 0 && viewport.rowsPerScreen > 1;
  useLayoutEffect(() => {
    if (marked && marked.row !== null) viewport.scrollToRow(marked.row, 'center');
  }, [marked?.row, marked?.token, measured]);

  return (
    <div
      ref={viewport.scroller}
      class="long-text"
      role={label ? 'document' : undefined}
      aria-label={label}
      tabIndex={0}
      onScroll={viewport.onScroll}
    >
      <div class="scrolled" style={{ height: `${viewport.height}px` }}>
        <div style={{ transform: `translateY(${viewport.shift}px)` }}>
          {viewport.indices.map((index) => drawRow(cache.row(index), index))}
        </div>
      </div>
    </div>
  );
}

export function LongText({ store, data }: { store: Store; data: LongTextData }): JSX.Element {
  const { scope, outline } = data;
  return (
    <PagedRows
      count={outline.rowCount}
      version={data}
      fetchPage={(page) => store.connection.ask('textRows', { ...scope, ...page })}
      drawRow={(row, index) => <Row name={scope.name} key={index} row={row} />}
      label={`The ${TITLES[scope.name]}`}
      marked={{ row: outline.markedRow, token: scope.token }}
    />
  );
}
