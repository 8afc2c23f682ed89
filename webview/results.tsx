/** What the turn's calls gave, under its tokens. */
import type { ComponentChildren, JSX } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { shorten } from '../src/base/quote';
import type { StoryCall } from '../src/view/model';
import { rangesOf } from '../src/view/search';
import { failureLabel, resultHint } from '../src/view/story-rows';
import { classes } from './format';
import { useAnswer } from './hooks';
import { Icon } from './icon';
import { drawn } from './text';
import type { TabProps } from './token-list';

const LONGEST_RESULT = 20_000;

/** The text, with what is searched for marked. */
function marked(text: string, wanted: string): ComponentChildren[] {
  let done = 0;
  const lines = (part: string): ComponentChildren =>
    part.split('\n').map((line, at) => [at > 0 && '\n', drawn(line, true)]);
  const parts = (wanted === '' ? [] : rangesOf(text, wanted)).map(({ start, end }) => {
    const before = text.slice(done, start);
    done = end;
    return [lines(before), <mark class="match">{lines(text.slice(start, end))}</mark>];
  });
  return [parts, lines(text.slice(done))];
}

interface ResultProps {
  call: StoryCall;
  text: string;
  isAlone: boolean;
  /** What the search has found in it; empty unless it is the current match. */
  found: string;
}

function Result({ call, text, isAlone, found }: ResultProps): JSX.Element {
  const [open, setOpen] = useState(false);
  const whole = useRef<HTMLPreElement>(null);
  useLayoutEffect(() => setOpen(found !== ''), [found]);
  useLayoutEffect(
    () => whole.current?.querySelector('mark')?.scrollIntoView({ block: 'nearest' }),
    [open, found, text],
  );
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
      {open && <pre ref={whole}>{marked(shorten(text, LONGEST_RESULT), found)}</pre>}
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
            <Result
              call={call}
              text={texts?.[at] ?? ''}
              isAlone={calls.length === 1}
              found={store.finder.currentHit?.result === at ? store.finder.text : ''}
            />
          ),
      )}
    </section>
  );
}
