/** What trials found: remedies, rates and a shrunk request. */
import type { JSX } from 'preact';
import { interval, type Count } from '../src/base/interval';
import { formatCount, percent, plural } from '../src/base/quote';
import type { ExperimentView, Remedy } from '../src/view/experiments';
import { type Fix, isSameFix } from '../src/view/fixes';
import { ActionButton } from './action-button';
import { Icon } from './icon';
import type { Store } from './store';
import { drawn, Sentence } from './text';

export function countText({ faults, trials }: Count): string {
  return `${formatCount(faults)} of ${formatCount(trials)}`;
}

function Apply({ fix, store }: { fix: Fix; store: Store }): JSX.Element {
  if (store.hostState.applied?.some((applied) => isSameFix(applied, fix))) {
    return (
      <span class="applied" title="The proxy sets this on each request. Undo it in the status bar.">
        <Icon name="check" /> Applied
      </span>
    );
  }
  return (
    <ActionButton
      store={store}
      action={{ name: 'apply', fix }}
      appearance="primary"
      hint="Has the proxy set this on each of your agent's requests, until you undo it in the status bar."
    >
      Apply
    </ActionButton>
  );
}

function RemedyCard({ remedy, store }: { remedy: Remedy; store: Store }): JSX.Element {
  const { summary, set, flag, fix } = remedy;
  const count = countText(remedy);
  return (
    <div class="remedy" role="group" aria-label="Remedy">
      <div class="remedy-text">
        <p>
          <Sentence text={summary} />
          {remedy.trials > 0 && !summary.includes(count) && (
            <span class="quiet"> The fault came in {count}.</span>
          )}
        </p>
        <dl>
          {set && (
            <div>
              <dt>In the request</dt>
              <dd>
                <code>{drawn(JSON.stringify(set).slice(1, -1), true)}</code>
              </dd>
            </div>
          )}
          {flag && (
            <div>
              <dt>On the server</dt>
              <dd>
                <code>{drawn(flag, true)}</code>
              </dd>
            </div>
          )}
        </dl>
      </div>
      {fix && <Apply fix={fix} store={store} />}
    </div>
  );
}

export function Remedies({ remedies = [], store }: { remedies?: Remedy[]; store: Store }): JSX.Element {
  return (
    <>
      {remedies.map((remedy) => (
        <RemedyCard remedy={remedy} store={store} />
      ))}
    </>
  );
}

function Rate({ label, byFinding, count }: { label: string; byFinding: string; count: Count }): JSX.Element {
  const [low, high] = interval(count);
  const rate = count.faults / count.trials;
  return (
    <tr>
      <th scope="row">
        <Sentence text={label} />
        {byFinding
          .split('\n')
          .filter(Boolean)
          .map((line) => (
            <p class="quiet">{drawn(line, true)}</p>
          ))}
      </th>
      <td>{countText(count)}</td>
      <td>{percent(rate)}</td>
      <td>
        {percent(low)} to {percent(high)}
      </td>
      <td class="range" aria-hidden>
        <div>
          <span class="spread" style={{ left: `${low * 100}%`, right: `${(1 - high) * 100}%` }} />
          <span class="measured" style={{ left: `${rate * 100}%` }} />
        </div>
      </td>
    </tr>
  );
}

export function Rates({ runs }: Pick<ExperimentView, 'runs'>): JSX.Element | null {
  const rows = runs.flatMap(({ label, text, faults, trials = 0 }) =>
    faults === undefined || trials === 0 || faults > trials ? (
      []
    ) : (
      <Rate label={label} byFinding={text} count={{ faults, trials }} />
    ),
  );
  if (rows.length === 0) return null;
  return (
    <table class="rates" aria-label="Rates">
      <thead>
        <tr>
          <td />
          <th scope="col">Faulty</th>
          <th scope="col">Rate</th>
          <th scope="col">95% interval</th>
          <td class="range" />
        </tr>
      </thead>
      <tbody>{rows}</tbody>
    </table>
  );
}

export function Shrunk({
  experiment,
  store,
}: {
  experiment: ExperimentView;
  store: Store;
}): JSX.Element | null {
  const { sizes, request } = experiment;
  if (sizes === undefined || request === undefined) return null;
  return (
    <p class="shrunk">
      <span>
        {sizes.before !== null && <span class="quiet">{plural(sizes.before, 'byte')} → </span>}
        <strong>{plural(sizes.after, 'byte')}</strong>
      </span>
      <ActionButton
        store={store}
        action={{ name: 'openRequest', request }}
        hint="Opens it as a new document. It is not redacted."
      >
        Open the request
      </ActionButton>
    </p>
  );
}
