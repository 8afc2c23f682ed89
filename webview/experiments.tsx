/** The turn's experiments, each with its result and its runs. */
import type { JSX } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { plural } from '../src/base/quote';
import type { ExperimentView } from '../src/view/experiments';
import { EXPERIMENT_TITLES } from '../src/view/wording/experiment';
import { drawButton } from './action-button';
import { offerOf } from './actions';
import { drawBlocks, DrawButton } from './document';
import { useAnswer } from './hooks';
import { Icon } from './icon';
import type { Store } from './store';
import type { TabProps } from './token-list';

function Experiment({ experiment, store }: { experiment: ExperimentView; store: Store }): JSX.Element {
  const { kind, token, findingToken, started, blocks } = experiment;
  const title = EXPERIMENT_TITLES[kind];
  const isBranch = kind === 'branch' || kind === 'comparison';
  const time = new Date(started ?? NaN);
  return (
    <article class="experiment" aria-label={title} data-proves={findingToken}>
      <div class="experiment-title">
        <Icon name={isBranch ? 'branch' : 'beaker'} />
        <h3>{title}</h3>
        {/* Trials rerun the whole request, and so start at no token. */}
        {(isBranch || findingToken !== undefined) && (
          <button class="link" title="Inspect it" onClick={() => store.select({ token, offset: null }, null)}>
            from token #{token}
          </button>
        )}
        {!Number.isNaN(time.getTime()) && (
          <time class="quiet">
            {time.toLocaleString(undefined, { dateStyle: 'medium', timeStyle: 'short' })}
          </time>
        )}
      </div>
      <DrawButton.Provider value={(button) => drawButton(store, button)}>
        {drawBlocks(blocks)}
      </DrawButton.Provider>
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
