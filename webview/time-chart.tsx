/** Where the run's time went: a column for each turn, or for each few in a long run. */
import type { JSX } from 'preact';
import { useMemo } from 'preact/hooks';
import type { Story } from '../src/view/model';
import { seconds } from '../src/view/story-rows';
import { TIME_PARTS, timeColumns, totalOf, worstTurn } from '../src/view/time-chart';
import { noticedParts, TIME_LABELS, timeText } from '../src/view/wording/time';
import { classes } from './format';

const MOST_COLUMNS = 40;

interface Props {
  story: Story;
  shown: string | undefined;
  onPick: (turn: string) => void;
}

export function TimeChart({ story: { turns, time }, shown, onPick }: Props): JSX.Element | null {
  const columns = useMemo(() => timeColumns(turns, MOST_COLUMNS), [turns]);
  const worst = useMemo(() => worstTurn(turns), [turns]);
  if (time === null || worst === undefined || timeText(time) === '') return null;
  const tallest = Math.max(...columns.map((column) => totalOf(column.time)), 1);
  const slowest = `the slowest, turn ${worst.index + 1}`;
  return (
    <span class="time-spent" role="group" aria-label="Where the time went">
      <button class="time-chart" aria-label={`Go to ${slowest}`} onClick={() => onPick(worst.id)}>
        {columns.map(({ turn, ids, time: spent }) => (
          <span
            key={ids[0]}
            class={classes('time-column', shown !== undefined && ids.includes(shown) && 'time-shown')}
            title={`Turn ${turn.index + 1}: ${timeText(spent) || 'not timed'}.\nClick for ${slowest}.`}
          >
            {TIME_PARTS.map((part) => (
              <span
                key={part}
                class={`time-${part}`}
                style={{ height: `${(100 * (spent?.[part] ?? 0)) / tallest}%` }}
              />
            ))}
          </span>
        ))}
      </button>
      {noticedParts(time).map((part) => (
        <button
          key={part}
          class="time-key"
          title="Go to the turn that spent most on this"
          onClick={() => onPick((worstTurn(turns, part) ?? worst).id)}
        >
          <span class={`time-swatch time-${part}`} />
          {`${seconds(time[part])} ${TIME_LABELS[part]}`}
        </button>
      ))}
    </span>
  );
}
