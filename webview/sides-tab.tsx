/** "Raw beside parsed": what the model wrote, what the client got, and where they first differ. */
import type { ComponentChildren, JSX } from 'preact';
import type { SidesInfo } from '../src/view/model';
import { Deltas } from './deltas';
import { useAnswer } from './hooks';
import { Icon } from './icon';
import { CopyText, LongText, useLongText } from './long-text';
import type { Store } from './store';
import { Sentence } from './text';
import type { TabProps } from './token-list';

const SUMMARIES: Record<SidesInfo['comparison'], string> = {
  full: 'No difference in meaning.',
  'no-dialect': "No dialect reads this text, so calls are not compared. The client's prose is all in it.",
  unfinished: 'The reply did not finish, so the two are not compared.',
  'not-parsed': 'No server parsed this reply: the client got the text as it was written.',
  'no-message': 'There is nothing to compare: the transcript has no message.',
  'no-text': "There is nothing to compare: the transcript does not have the model's own text.",
};

function SidesSummary({ store, info, live }: { store: Store; info: SidesInfo; live: boolean }): JSX.Element {
  const { difference, comparison, hasUnseen } = info;
  if (difference === null) {
    const whole = comparison === 'full' && !hasUnseen;
    const seenOnly = comparison === 'full' && hasUnseen && 'No difference in the text that tokens show.';
    return (
      <p class="calm sides-verdict">
        <Icon name={whole ? 'pass' : 'note'} />
        {live ? 'The two are compared when the turn ends.' : seenOnly || SUMMARIES[comparison]}
      </p>
    );
  }
  const { spot } = difference;
  return (
    <p class="calm sides-verdict">
      <Icon name="warning" />
      <span>
        <b>First difference.</b> <Sentence text={`${difference.message}.`} />{' '}
        {spot && (
          <button class="link" onClick={() => store.select(spot, null)}>
            Inspect
          </button>
        )}
      </span>
    </p>
  );
}

interface SideProps extends TabProps {
  name: 'raw' | 'parsed';
  title: string;
  /** Stands in for the text. */
  missing: string | false;
  children?: ComponentChildren;
}

function Side({ name, title, missing, children, ...props }: SideProps): JSX.Element {
  const data = useLongText(props, name);
  return (
    <section class="side" aria-label={title}>
      <div class="text-bar">
        <h3>{title}</h3>
        <p class="quiet">{!missing && children}</p>
        {!missing && data && <CopyText store={props.store} scope={data.scope} />}
      </div>
      {missing ? <p class="empty">{missing}</p> : data && <LongText store={props.store} data={data} />}
    </section>
  );
}

export function SidesTab(props: TabProps): JSX.Element | null {
  const { store, shown } = props;
  const info = useAnswer(() => store.connection.ask('sides', { turn: shown.id }), [shown]);
  if (!info) return null;
  const live = shown.turn.status.kind === 'live';
  const noText = shown.turn.textInferred
    ? 'Unknown. This transcript has only the parsed message, with no tokens behind it.'
    : 'No text was recorded.';
  const noMessage = info.hasText
    ? "Unknown. This transcript has only the model's text, with no reply from a server."
    : 'No message was recorded.';
  return (
    <>
      <SidesSummary store={store} info={info} live={live} />
      <div class="sides">
        <Side {...props} name="raw" title="The model wrote" missing={!info.hasText && noText}>
          {info.hasImplied && (
            <span class="look-implied" title="No token shows this text. It never counts as a difference.">
              italics are inferred
            </span>
          )}
        </Side>
        <Side {...props} name="parsed" title="The client got" missing={!info.hasMessage && noMessage} />
      </div>
      {info.deltaCount > 0 && <Deltas {...props} count={info.deltaCount} />}
    </>
  );
}
