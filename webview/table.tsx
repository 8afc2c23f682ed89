/** A row for each generated position. */
import type { JSX } from 'preact';
import type { TableRow } from '../src/view/model';
import { formatCount } from '../src/base/quote';
import { classes, duration, likelihood, percent, UNKNOWN } from './format';
import { Icon } from './icon';
import { markerOf } from './marks';
import { drawn, drawnRuns, Path } from './text';
import { TokenList, type TabProps } from './token-list';

const COLUMNS = {
  position: 'Position',
  id: 'ID',
  text: 'Text',
  probability: 'Probability',
  place: 'Place',
  state: 'Grammar',
  time: 'Time',
};

const idOf = (index: number): string => `row-${index}`;

function Heading(): JSX.Element {
  return (
    <div class="table-row heading" role="row" aria-rowindex={1}>
      {Object.entries(COLUMNS).map(([name, title]) => (
        <span role="columnheader" class={`column-${name}`}>
          {title}
        </span>
      ))}
    </div>
  );
}

function drawRow(row: TableRow, active: boolean, marks: string): JSX.Element {
  const { gap } = row;
  const cell = (name: keyof typeof COLUMNS, value: string | number | JSX.Element): JSX.Element => (
    <span role="gridcell" class={classes(`column-${name}`, value === UNKNOWN && 'unknown')}>
      {value}
    </span>
  );
  const position = (
    <>
      {row.severity && <Icon name={row.severity} label={row.severity} />}
      {row.index}
    </>
  );
  const text = (
    <span class={classes('cell', gap ? 'gap inferred' : `token p-${likelihood(row.p)}`)}>
      {gap && (
        <span class="gap-count">{`${formatCount(gap.nth)} of ${formatCount(gap.count)} withheld`}</span>
      )}
      {gap && row.runs.length > 0 && <span class="unseen">, inferred text </span>}
      {row.standIn !== null && <span class="stand-in">{drawn(row.standIn)}</span>}
      {drawnRuns(row.runs)}
    </span>
  );
  return (
    <div
      id={idOf(row.index)}
      class={classes('table-row', active && 'active', marks)}
      role="row"
      aria-rowindex={row.index + 2}
      aria-selected={active || marks.includes('in-range')}
      data-token={row.index}
    >
      {cell('position', position)}
      {cell('id', row.id ?? UNKNOWN)}
      {cell('text', text)}
      {cell('probability', percent(row.p))}
      {cell('place', row.place.length > 0 ? <Path steps={row.place} /> : '')}
      {cell('state', row.state)}
      {cell('time', duration(row.time))}
    </div>
  );
}

export function Table({ store, shown }: TabProps): JSX.Element {
  const { tokenCount, flowRows } = shown.turn;
  if (tokenCount === 0) {
    return (
      <p class="empty">
        {flowRows > 0 ? 'This turn has text but no tokens. Flow shows the text.' : 'No tokens.'}
      </p>
    );
  }
  const marker = markerOf(store);
  const inRange = (index: number): number => Math.min(Math.max(index, 0), tokenCount - 1);
  return (
    <TokenList<TableRow>
      store={store}
      shown={shown}
      role="grid"
      label="Tokens"
      count={tokenCount}
      scope={null}
      heading={<Heading />}
      fetchPage={(page) => store.connection.ask('table', { turn: shown.id, ...page })}
      locate={({ token }) => Promise.resolve(token === null ? undefined : inRange(token))}
      move={({ token }, { rows, cells }) =>
        Promise.resolve({ token: inRange((token ?? 0) + rows + cells), offset: null })
      }
      spotOf={(row) => ({ token: row.index, offset: null })}
      activeId={(rows, { token }) =>
        rows.filter((row) => row.index === token).map((row) => idOf(row.index))[0]
      }
      drawRow={(row, activeId) =>
        drawRow(row, activeId === idOf(row.index), marker({ token: row.index, offset: null }))
      }
    />
  );
}
