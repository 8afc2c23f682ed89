/** The head of the run: what the server is doing, the context, and where the time went. */
import type { JSX } from 'preact';
import { capitalised } from '../src/base/quote';
import { activityReading, contextReading, hangUpReading, type GaugeReading } from '../src/view/wording/gauge';
import { classes } from './format';
import { Icon } from './icon';
import type { Store } from './store';
import { TimeChart } from './time-chart';

function Dial({ reading }: { reading: GaugeReading | null }): JSX.Element | null {
  if (reading === null) return null;
  const { label, detail, share, isWarning } = reading;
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
  const fullness = context ? contextReading(context) : null;
  if (!live && !fullness && (isBrief || !story?.time)) return null;
  return (
    <section class="gauge" aria-label="Gauge">
      {live && (
        <span class="gauge-activity">
          {live.activity ? (
            <Dial reading={activityReading(live.activity)} />
          ) : (
            <span class="quiet">No request is open</span>
          )}
        </span>
      )}
      <Dial reading={(live?.activity && hangUpReading(live.activity)) ?? null} />
      <Dial reading={fullness} />
      {story && !isBrief && (
        <TimeChart story={story} shown={store.shown?.id} onPick={(id) => store.pickTurn(id)} />
      )}
    </section>
  );
}
