/** The turn's experiments, each with its result and its runs. */
import type { JSX } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import type { ExperimentView } from '../src/view/model';
import { offerOf } from './actions';
import { classes, percent } from './format';
import { useAnswer } from './hooks';
import { Icon } from './icon';
import type { Store } from './store';
import { drawn, Sentence } from './text';
import type { TabProps } from './token-list';
import { countText, Rates, Remedies, Shrunk } from './trial-results';
import { plural } from '../src/base/quote';

const TITLES: Record<ExperimentView['kind'], string> = {
  proof: 'Proof',
  branch: 'Branch',
  comparison: 'Comparison',
  repeat: 'Repeat',
  shrink: 'Shrink',
};

function Run({ run, lead }: { run: ExperimentView['runs'][number]; lead: string }): JSX.Element {
  const { label, text, faulty, odds, faults, trials } = run;
  return (
    <li class={classes('run', faulty === true && 'faulty', faulty === false && 'sound')}>
      <h4>
        <Sentence text={label} />
      </h4>
      <pre>
        <span class="lead">{drawn(lead, true)}</span>
        <span class="continuation">{drawn(text, true)}</span>
      </pre>
      <div class="run-facts">
        {faulty !== undefined && (
          <p>
            <Icon name={faulty ? 'error' : 'pass'} /> {faulty ? 'Has the fault' : 'No fault'}
          </p>
        )}
        {faults !== undefined && trials !== undefined && (
          <p>
            <span class="quiet">Faulty trials</span> <strong>{countText({ faults, trials })}</strong>
          </p>
        )}
        {odds !== undefined && (
          <p>
            <span class="quiet">Odds of the fault</span> <strong>{percent(odds)}</strong>
          </p>
        )}
      </div>
    </li>
  );
}

function Experiment({ experiment, store }: { experiment: ExperimentView; store: Store }): JSX.Element {
  const { kind, token, cause, started, summary, runs, lead } = experiment;
  const title = TITLES[kind];
  const isOfRequest = kind === 'repeat' || kind === 'shrink';
  // A proof by trials reruns the whole request, and so starts at no token.
  const hasStart = !isOfRequest && (kind !== 'proof' || experiment.findingToken !== undefined);
  const time = new Date(started ?? NaN);
  return (
    <article class="experiment" aria-label={title} data-proves={experiment.findingToken}>
      <div class="experiment-title">
        <Icon name={kind === 'proof' || isOfRequest ? 'beaker' : 'branch'} />
        <h3>{title}</h3>
        {hasStart && (
          <button class="link" title="Inspect it" onClick={() => store.select({ token, offset: null }, null)}>
            from token #{token}
          </button>
        )}
        {cause && <span class={`cause verdict cause-${cause}`}>Verdict: {cause}</span>}
        {!Number.isNaN(time.getTime()) && (
          <time class="quiet">
            {time.toLocaleString(undefined, { dateStyle: 'medium', timeStyle: 'short' })}
          </time>
        )}
      </div>
      <p>
        <Sentence text={summary} />
      </p>
      <Remedies remedies={experiment.remedies} store={store} />
      <Shrunk experiment={experiment} store={store} />
      {kind === 'repeat' && <Rates runs={runs} />}
      {!isOfRequest && (
        <ul class="runs">
          {runs.map((run) => (
            <Run run={run} lead={run.trials === undefined ? lead : ''} />
          ))}
        </ul>
      )}
    </article>
  );
}

export function Experiments({ store, shown }: TabProps): JSX.Element {
  const { experimentCount } = shown.turn;
  const list = useRef<HTMLDivElement>(null);
  const experiments = useAnswer(
    () => store.connection.ask('experiments', { turn: shown.id }),
    [experimentCount],
  );
  const { wantedProof } = store;
  useLayoutEffect(() => {
    const proof = list.current?.querySelector<HTMLElement>(`[data-proves="${wantedProof.token ?? ''}"]`);
    list.current?.scrollTo({ top: proof?.offsetTop ?? 0 });
  }, [experiments, wantedProof]);

  if (experimentCount === 0) {
    const how =
      'Use Prove it on a finding, Repeat under More actions, or click a candidate in the inspector to branch from it.';
    return <p class="empty">This turn has no experiments. {offerOf(store, 'prove') && how}</p>;
  }
  const older = experimentCount - (experiments?.length ?? experimentCount);
  return (
    <div ref={list} class="experiments" role="group" aria-label="Experiments" tabIndex={0}>
      {experiments?.map((experiment) => (
        <Experiment key={experiment.index} experiment={experiment} store={store} />
      ))}
      {older > 0 && <p class="empty">The trace holds {plural(older, 'older experiment')}.</p>}
    </div>
  );
}
