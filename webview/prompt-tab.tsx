/** The prompt after the chat template, by message, with what is new since the parent turn. */
import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { formatCount, plural } from '../src/base/quote';
import { NO_REQUEST } from '../src/view/actions';
import type { TurnOverview } from '../src/view/model';
import type { News } from '../src/view/shown-text';
import { CopyText, LongText, useLongText, type Goal } from './long-text';
import type { TabProps } from './token-list';

/** Only the request can show whether a prompt that the server spelled back from tokens has lost spaces. */
function promptLabel({ notes, cannotAsk }: TurnOverview): string {
  if (notes.some(({ code }) => code === 'prompt-approximate'))
    return 'Approximate: the server dropped spaces from it';
  return cannotAsk === NO_REQUEST
    ? 'Approximate: it may lack spaces before punctuation'
    : 'After the chat template';
}

function NewsLinks({ news, go }: { news: News; go: (goal: Goal) => void }): JSX.Element {
  const { since, length, newRow, changedRow } = news;
  const summary = `${length === 0 ? 'nothing' : formatCount(length)} new since turn ${since + 1}`;
  const link = (text: string, row: number, align: Goal['align']): JSX.Element => (
    <button class="text-link" onClick={() => go({ row, align, key: {} })}>
      {text}
    </button>
  );
  return (
    <>
      {' · '}
      {newRow === null ? summary : link(summary, newRow, 'top')}
      {changedRow !== null && [' · ', link('first change', changedRow, 'center')]}
    </>
  );
}

export function PromptTab(props: TabProps): JSX.Element | null {
  const { store, shown } = props;
  const data = useLongText(props, 'prompt');
  const [goal, setGoal] = useState<Goal>();
  if (!data) return null;
  const { length, lineCount, news } = data.outline;
  if (length === null) {
    return (
      <p class="empty">
        {shown.turn.status.kind === 'live'
          ? 'The server has not shown the prompt yet.'
          : 'The prompt is not in this transcript. Tokenscope saves it with a turn that it records, if the server shows it.'}
      </p>
    );
  }
  return (
    <>
      <div class="text-bar">
        <p class="quiet">
          {promptLabel(shown.turn)} · {plural(lineCount, 'line')} · {plural(length, 'character')}
          {news && <NewsLinks news={news} go={setGoal} />}
        </p>
        <CopyText store={store} scope={data.scope} />
      </div>
      <LongText store={store} data={data} goal={goal} />
    </>
  );
}
