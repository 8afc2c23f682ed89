/** The head of the run: what the server is doing, the context, and where the time went. */
import type { JSX } from 'preact';
import { capitalised } from '../src/base/quote';
import { gaugeReadings, type Reading } from '../src/view/wording/gauge';
import { classes } from './format';
import { Icon } from './icon';
import type { Store } from './store';
import { TimeChart } from './time-chart';

function Dial({ reading: { label, detail, share, isWarning } }: { reading: Reading }): JSX.Element {
  return (
    <span class={classes('gauge-dial', isWarning && 'gauge-warning')} title={detail}>
      {isWarning && <Icon name="warning" label="warning" />}
      {share !== null && (
        <span class="gauge-bar" aria-hidden>
          <span style={{ width: `${100 * share}%` }} />
        </span>
      )}
      {capitalised(label)}
    </span>
  );
}

/** `isBrief` leaves the chart out, for a run that is folded to a line. */
export function RunGauge({ store, isBrief }: { store: Store; isBrief?: boolean }): JSX.Element | null {
  const { story } = store.story;
  const live = store.hostState.proxy?.gauge;
  const recorded = story?.turns.findLast(({ side, context }) => side === null && context.used !== null);
  const context = live && live.context.used !== null ? live.context : recorded?.context;
  const readings = gaugeReadings(live?.activity ?? null, context ?? { size: null, used: null });
  if (readings.length === 0 && (isBrief || !story?.time)) return null;
  return (
    <section class="gauge" aria-label="Gauge">
      {readings.map((reading, at) => (
        <Dial key={at} reading={reading} />
      ))}
      {story && !isBrief && (
        <TimeChart story={story} shown={store.shown?.id} onPick={(id) => store.pickTurn(id)} />
      )}
    </section>
  );
}
