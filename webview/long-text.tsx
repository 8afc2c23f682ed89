/** A text of any length, with line numbers. Only the rows on screen are fetched. */
import type { JSX } from 'preact';
import { useLayoutEffect, useMemo } from 'preact/hooks';
import type { TextName, TextOutline, TextRow } from '../src/view/model';
import type { TextScope } from '../src/view/protocol';
import { classes } from './format';
import { useAnswer, useRedraw } from './hooks';
import { Icon } from './icon';
import { PageCache } from './page-cache';
import type { Store } from './store';
import { drawn } from './text';
import type { TabProps } from './token-list';
import { Button } from './toolkit';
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
  return (
    <Button appearance="icon" label={`Copy the ${TITLES[scope.name]}`} onClick={() => void copy()}>
      <Icon name="copy" />
    </Button>
  );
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

export function LongText({ store, data }: { store: Store; data: LongTextData }): JSX.Element {
  const { scope, outline } = data;
  const redraw = useRedraw();
  // The cache outlives a change of token, so that the text stays on screen while its marks move.
  const current = useMemo(() => ({ scope }), []);
  current.scope = scope;
  const cache = useMemo(
    () => new PageCache((page) => store.connection.ask('textRows', { ...current.scope, ...page }), redraw),
    [],
  );
  const viewport = useViewport({
    count: outline.rowCount,
    rowHeight: ROW_HEIGHT,
    stickToEnd: false,
    onUserScroll: () => undefined,
  });
  useLayoutEffect(() => cache.want(viewport.first, viewport.end, data));
  const measured = viewport.height > 0 && viewport.rowsPerScreen > 1;
  useLayoutEffect(() => {
    if (outline.markedRow !== null) viewport.scrollToRow(outline.markedRow, 'center');
  }, [outline.markedRow, scope.token, measured]);

  const length = Math.max(0, viewport.end - viewport.first);
  return (
    <div
      ref={viewport.scroller}
      class="long-text"
      role="document"
      aria-label={`The ${TITLES[scope.name]}`}
      tabIndex={0}
      onScroll={viewport.onScroll}
    >
      <div class="scrolled" style={{ height: `${viewport.height}px` }}>
        <div style={{ transform: `translateY(${viewport.shift}px)` }}>
          {Array.from({ length }, (_, nth) => (
            <Row name={scope.name} key={viewport.first + nth} row={cache.row(viewport.first + nth)} />
          ))}
        </div>
      </div>
    </div>
  );
}
