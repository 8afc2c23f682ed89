/** A text of any length, with line numbers. Only the rows on screen are fetched. */
import type { JSX } from 'preact';
import { useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';
import { plural } from '../src/base/quote';
import type { TextName } from '../src/view/model';
import type { Ask, Page } from '../src/view/protocol';
import type { QueryAnswer } from '../src/view/session';
import type { Heading, ShownRow } from '../src/view/shown-text';
import { classes } from './format';
import { useAnswer, useRedraw } from './hooks';
import { Icon, IconButton } from './icon';
import { PageCache } from './page-cache';
import type { Align } from './state';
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
  scope: Ask<'outline'>;
  outline: QueryAnswer<'outline'>;
  /** Folds or unfolds a part. */
  toggle: (part: number) => void;
  /** Changes with each move of the search. */
  searchMove: string;
}

export function useLongText({ store, shown }: TabProps, name: TextName): LongTextData | undefined {
  const isSide = name === 'raw' || name === 'parsed';
  const token = name === 'grammar' ? (store.state.selection?.token ?? null) : null;
  const width = isSide
    ? Math.floor(store.textColumns / 2) - SIDE_MARGIN_COLUMNS
    : store.textColumns - INDENT_COLUMNS;
  const columns = Math.max(0, width);
  const [toggled, setToggled] = useState<number[]>([]);
  const toggle = (part: number): void =>
    setToggled((parts) =>
      parts.includes(part) ? parts.filter((other) => other !== part) : [...parts, part],
    );
  const { finder } = store;
  const { tabText: search, textMatch: match } = finder;
  const searchMove = `${finder.textMoves} ${search}`;
  return useAnswer(async () => {
    const scope = { turn: shown.id, columns, name, token, toggled, search, match };
    const outline = await store.connection.ask('outline', scope);
    if (outline && search !== '') finder.setTextCount(shown.id, name, search, outline.matchCount);
    return outline && { scope, outline, toggle, searchMove };
  }, [shown, token, columns, toggled, searchMove]);
}

export function CopyText({ store, scope }: { store: Store; scope: Ask<'outline'> }): JSX.Element {
  async function copy(): Promise<void> {
    const text = await store.connection.ask('wholeText', scope);
    if (text !== undefined) store.copy(text);
  }
  return <IconButton icon="copy" label={`Copy the ${TITLES[scope.name]}`} onClick={() => void copy()} />;
}

function HeadingRow(props: { heading: Heading; novelty?: string; onToggle: () => void }): JSX.Element {
  const { heading, novelty, onToggle } = props;
  return (
    <button
      class={classes('text-row part-heading', novelty && `part-${novelty}`)}
      aria-expanded={!heading.folded}
      onClick={onToggle}
    >
      <span class="line-number">
        <Icon name={heading.folded ? 'chevron-right' : 'chevron-down'} />
      </span>
      <b>{heading.role}</b> <span class="quiet">{plural(heading.length, 'character')}</span>{' '}
      {novelty && <span class="novelty">{novelty}</span>}
    </button>
  );
}

function Row({ row, name }: { row: ShownRow | undefined; name: TextName }): JSX.Element {
  const parts = row?.parts.map(({ text, marked, look, match }) => {
    if (look === 'break') return null;
    // Outside a grammar every newline counts, and the last would not be seen.
    const content = drawn(name !== 'grammar' ? text : text.replace(/\r?\n$/, ''), true);
    const style = classes(look && `look-${look}`, match && 'match', match === 'current' && 'current-match');
    return marked ? <mark class={style}>{content}</mark> : <span class={style}>{content}</span>;
  });
  return (
    <div
      class={classes(
        'text-row',
        row?.parts.some(({ marked }) => marked) && 'current',
        row?.novelty && 'part-new',
      )}
    >
      <span class="line-number" aria-hidden>
        {row?.line}
      </span>
      <span class={classes('line', row?.line === null && 'wrapped')}>{parts}</span>
    </div>
  );
}

/** A row to scroll to, whenever `key` changes. */
export interface Goal {
  row: number | null;
  key: unknown;
  align: Align;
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
  /** It wins over `marked`. */
  goal?: Goal;
}

export function PagedRows<Row>(props: PagedRowsProps<Row>): JSX.Element {
  const { count, version, drawRow, label, marked, goal } = props;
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
  useLayoutEffect(() => {
    if (goal && goal.row !== null) viewport.scrollToRow(goal.row, goal.align);
  }, [goal?.key, measured]);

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

/** A prompt opens at what is new in it. */
function openingGoal({ news }: LongTextData['outline']): Goal | undefined {
  if (!news) return undefined;
  const align = news.newRow === null ? 'center' : 'top';
  return { row: news.newRow ?? news.changedRow, key: 'opening', align };
}

export function LongText(props: { store: Store; data: LongTextData; goal?: Goal }): JSX.Element {
  const { store, data } = props;
  const { scope, outline } = data;
  // The latest wish counts, and ending a search leaves the reader where it led.
  const goal = useRef<Goal | undefined>(undefined);
  const wish = (wanted: Goal | undefined): void => {
    if (wanted && wanted.row !== null) goal.current = wanted;
  };
  useMemo(() => wish(openingGoal(outline)), [outline.news !== null]);
  useMemo(() => wish({ row: outline.matchRow, key: data.searchMove, align: 'center' }), [data.searchMove]);
  useMemo(() => wish(props.goal), [props.goal]);
  return (
    <PagedRows
      count={outline.rowCount}
      version={data}
      fetchPage={(page) => store.connection.ask('textRows', { ...scope, ...page })}
      drawRow={(row, index) => {
        const heading = row?.heading;
        if (!heading) return <Row name={scope.name} key={index} row={row} />;
        return (
          <HeadingRow
            key={index}
            heading={heading}
            novelty={row.novelty}
            onToggle={() => data.toggle(heading.part)}
          />
        );
      }}
      goal={goal.current}
      label={`The ${TITLES[scope.name]}`}
      marked={{ row: outline.markedRow, token: scope.token }}
    />
  );
}
