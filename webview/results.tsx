/** What the turn's calls gave, under its tokens. */
import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { shorten } from '../src/base/quote';
import type { StoryCall } from '../src/view/model';
import { failureLabel, resultHint } from '../src/view/story-rows';
import { classes } from './format';
import { useAnswer } from './hooks';
import { Icon } from './icon';
import { drawn } from './text';
import type { TabProps } from './token-list';

const LONGEST_RESULT = 20_000;

function Result({ call, text, isAlone }: { call: StoryCall; text: string; isAlone: boolean }): JSX.Element {
  const [open, setOpen] = useState(false);
  return (
    <div>
      <button
        class={classes('result', call.failed && 'failed')}
        title={resultHint(call)}
        aria-expanded={open}
        onClick={() => setOpen(!open)}
      >
        <span class="gutter">{isAlone ? 'result' : ['result of ', drawn(call.name, true)]}</span>
        {call.failed && <span class="tag">{failureLabel(call)}</span>}
        <span class="result-line">{drawn(call.result || 'no output', true)}</span>
        <Icon name={open ? 'chevron-down' : 'chevron-right'} />
      </button>
      {open && (
        <pre>
          {shorten(text, LONGEST_RESULT)
            .split(/\r?\n/)
            .map((line) => [drawn(line, true), '\n'])}
        </pre>
      )}
    </div>
  );
}

export function Results({ store, shown: { id } }: TabProps): JSX.Element | null {
  const calls = store.story.story?.turns.findLast((turn) => turn.id === id)?.calls ?? [];
  const known = calls.filter(({ result }) => result !== null).length;
  const texts = useAnswer(
    () => (known > 0 ? store.connection.ask('results', { turn: id }) : undefined),
    [known],
  );
  if (known === 0) return null;
  return (
    <section class="results" aria-label="Results">
      {calls.map(
        (call, at) =>
          call.result !== null && (
            <Result call={call} text={texts?.[at] ?? ''} isAlone={calls.length === 1} />
          ),
      )}
    </section>
  );
}
