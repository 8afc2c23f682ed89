/** The turn as text, with token borders, a tint for probability and a band for each part of the reply. */
import type { ComponentChildren, JSX } from 'preact';
import { useMemo } from 'preact/hooks';
import { drawnText, isProse, REDACTED_STAND_IN } from '../src/view/glyphs';
import type { Cell, FlowRow, StyledText, Spot } from '../src/view/model';
import { drawWords } from './document';
import { classes, likelihood, percent, UNKNOWN } from './format';
import { markerOf, type Marker } from './marks';
import { drawn, drawnRuns, textOf } from './text';
import { TokenList, type TabProps } from './token-list';
import { formatCount, plural } from '../src/base/quote';

const SPOKEN = new Map<string | null, string>([
  ['∅', 'no text'],
  [REDACTED_STAND_IN, 'redacted'],
]);

const idOf = (cell: Cell): string => `cell-${cell.token ?? 'text'}-${cell.start}`;
const spotOf = (cell: Cell | undefined): Spot => ({ token: cell?.token ?? null, offset: cell?.start ?? 0 });

function activeId(rows: FlowRow[], { token, offset }: Spot): string | undefined {
  const owns = (cell: Cell): boolean =>
    token === null ||
    (cell.token !== null && token >= cell.token && token < cell.token + (cell.withheld || 1));
  const cells = rows.flatMap((row) => row.cells.filter(owns));
  const atOffset = cells.find(({ start, end }) => offset !== null && start <= offset && offset < end);
  const active = atOffset ?? (token === null ? undefined : cells.find((cell) => cell.leads));
  return active && idOf(active);
}

function describe(cell: Cell): string {
  const text = SPOKEN.get(cell.standIn) ?? cell.standIn ?? drawnText(textOf(cell.runs));
  const finding = cell.severity ? `, ${cell.severity}` : '';
  if (cell.withheld > 0)
    return `${plural(cell.withheld, 'token')} withheld${text && `, inferred text ${text}`}${finding}`;
  if (cell.token === null) return `${text}${cell.inferred ? ', inferred' : ''}${finding}`;
  return `${text}, token ${cell.token}, ID ${cell.id ?? UNKNOWN}, probability ${percent(cell.p)}${finding}`;
}

/** A cell is marked as a whole or, where it has words, word by word. */
function marksOf(cell: Cell, marker: Marker): string[] {
  const { token, words, end } = cell;
  if (words) {
    return words.map((offset, nth) =>
      marker({ token, offset }, { token, offset: (words[nth + 1] ?? end) - 1 }),
    );
  }
  const last = token === null ? null : token + Math.max(0, cell.withheld - 1);
  return [marker({ token, offset: null }, { token: last, offset: null })];
}

/** In prose, spaces are drawn only in what is selected or at fault. */
function drawnPart(text: string, { kind, mark }: StyledText, isSelected: boolean): ComponentChildren {
  return drawn(text, isProse(kind) && mark === null && !isSelected);
}

function drawnWords({ runs, start }: Cell, words: number[], marks: string[]): JSX.Element[] {
  let runStart = start;
  return drawnRuns(runs, (text, run) => {
    const from = runStart;
    runStart += text.length;
    return words.map((word, nth) => {
      const part = text.slice(Math.max(0, word - from), Math.max(0, (words[nth + 1] ?? Infinity) - from));
      return (
        part && (
          <span class={classes('word', marks[nth])} data-offset={Math.max(word, start)}>
            {drawnPart(part, run, /here|in-range/.test(marks[nth] ?? ''))}
          </span>
        )
      );
    });
  });
}

function drawCell(cell: Cell, active: boolean, marks: string[]): JSX.Element {
  const kind = cell.withheld > 0 ? 'gap' : cell.token === null ? 'bare' : `token p-${likelihood(cell.p)}`;
  const description = describe(cell);
  const flag = cell.severity && `flagged ${cell.severity}`;
  // Most cells are one unmarked run, which then needs no element of its own.
  const sole = cell.runs.length === 1 && !cell.words && !cell.runs[0]?.mark ? cell.runs[0] : undefined;
  const isSelected = active || marks.some((mark) => mark.includes('in-range'));
  const draw = (text: string, run: StyledText): ComponentChildren => drawnPart(text, run, isSelected);
  return (
    <span
      id={idOf(cell)}
      class={classes(
        'cell',
        kind,
        sole && `span-${sole.kind}`,
        cell.inferred && 'inferred',
        flag,
        active && 'active',
        !cell.words && marks[0],
      )}
      role="option"
      aria-selected={isSelected}
      aria-label={description}
      title={description}
      data-token={cell.token ?? undefined}
      data-offset={cell.start}
    >
      {cell.withheld > 0 && cell.runs.length === 0 && (
        <span class="gap-count">{formatCount(cell.withheld)} not sent</span>
      )}
      {cell.standIn !== null && <span class="stand-in">{drawnText(cell.standIn)}</span>}
      {cell.words
        ? drawnWords(cell, cell.words, marks)
        : sole
          ? draw(sole.text, sole)
          : drawnRuns(cell.runs, draw)}
    </span>
  );
}

function Row(props: { row: FlowRow; activeId?: string; atTop: boolean; marker: Marker }): JSX.Element {
  const { row, marker } = props;
  const active = useMemo(
    () => row.cells.find((cell) => idOf(cell) === props.activeId),
    [row, props.activeId],
  );
  const marks = useMemo(() => row.cells.map((cell) => marksOf(cell, marker)), [row, marker]);
  const cells = useMemo(
    () => (
      <span class="cells">
        {row.cells.map((cell, nth) => drawCell(cell, cell === active, marks[nth] ?? []))}
        {drawWords(row.mend?.value)}
      </span>
    ),
    [row, active, marks.join()],
  );
  const label = drawnText(row.label, true);
  return (
    <div
      class={classes('flow-row', `band-${row.band}`, row.opens && 'opens')}
      role="group"
      aria-label={label}
    >
      <span class="gutter" aria-hidden title={label}>
        {(row.opens || props.atTop) && label}
      </span>
      {cells}
    </div>
  );
}

export function Flow({ store, shown }: TabProps): JSX.Element {
  const { connection } = store;
  const scope = { turn: shown.id, columns: shown.columns };
  const marker = markerOf(store);
  if (shown.turn.flowRows === 0) {
    const live = shown.turn.status.kind === 'live';
    return (
      <p class="empty">
        {store.reading ? 'Reading…' : live ? 'Waiting for the first token…' : 'This turn has no output.'}
      </p>
    );
  }
  return (
    <TokenList<FlowRow>
      store={store}
      shown={shown}
      role="listbox"
      label="Tokens"
      count={shown.turn.flowRows}
      scope={shown.columns}
      fetchPage={(page) => connection.ask('flow', { ...scope, ...page })}
      locate={(spot) => connection.ask('locate', { ...scope, spot })}
      move={(spot, step) => connection.ask('move', { ...scope, spot, ...step })}
      spotOf={(row) => row.mend?.spot ?? spotOf(row.cells[0])}
      activeId={activeId}
      drawRow={(row, active, atTop) => <Row row={row} activeId={active} atTop={atTop} marker={marker} />}
    />
  );
}

export function FlowLegend(): JSX.Element {
  return (
    <span class="legend" aria-hidden>
      <span class="token p-likely">≥ 70%</span>
      <span class="token p-unsure">≥ 20%</span>
      <span class="token p-unlikely">&lt; 20%</span>
      <span class="token p-unknown">unknown</span>
      <span class="gap">inferred</span>
    </span>
  );
}
