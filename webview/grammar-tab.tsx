/** The grammar's text, where it came from, and the selected token's place in it. */
import type { JSX } from 'preact';
import type { GrammarInfo, GrammarState } from '../src/view/model';
import { ActionButton } from './action-button';
import { useAnswer } from './hooks';
import { CopyText, LongText, useLongText } from './long-text';
import type { Store } from './store';
import { drawn, Sentence, TurnNote } from './text';
import type { TabProps } from './token-list';
import { plural } from '../src/base/quote';

const NO_PLACE: Record<GrammarState, string> = {
  waiting: 'The grammar was still waiting for a trigger at this token.',
  active: 'This token’s place is unknown.',
  complete: 'The grammar was complete at this token.',
  violated: 'The output had left the grammar at this token.',
  none: 'No grammar applied to this token.',
  unknown: 'This token’s place is unknown.',
};

function Attach({ store, appearance }: { store: Store; appearance: 'link' | 'primary' }): JSX.Element {
  const hint = 'Judge this turn by a grammar from a file. It is saved with the turn.';
  return (
    <ActionButton store={store} action={{ name: 'attachGrammar' }} appearance={appearance} hint={hint}>
      Attach a .gbnf…
    </ActionButton>
  );
}

function Missing({ store, shown, info }: TabProps & { info: GrammarInfo }): JSX.Element {
  const live = shown.turn.status.kind === 'live';
  const reason = live ? 'The server has not shown one yet.' : 'This transcript does not hold one.';
  return (
    <div class="empty missing">
      <h3>{info.empty ? 'This turn has no grammar' : 'The grammar is unknown'}</h3>
      {info.notes.map(({ message }) => (
        <p>
          <Sentence text={message} />
        </p>
      ))}
      {info.notes.length === 0 && <p>{info.empty ? 'Nothing limited the model’s choice.' : reason}</p>}
      <Attach store={store} appearance="primary" />
    </div>
  );
}

function Triggers({ info: { triggers, triggerCount } }: { info: GrammarInfo }): JSX.Element {
  return (
    <p class="triggers">
      <span class="quiet">
        {triggerCount === 0 ? 'It has no trigger, so it never starts.' : 'Starts at '}
      </span>
      {triggers.map(({ kind, value }, index) => [
        <span class="quiet">{`${index > 0 ? ' or ' : ''}the ${kind === 'pattern-full' ? 'full pattern' : kind} `}</span>,
        <code>{drawn(value, true)}</code>,
      ])}
      {triggerCount > triggers.length && ` or ${triggerCount - triggers.length} more`}
    </p>
  );
}

/** Flow is out of sight here, so the selection needs another way to move. */
export function GrammarTab({ store, shown }: TabProps): JSX.Element | null {
  const info = useAnswer(() => store.connection.ask('grammar', { turn: shown.id }), [shown]);
  const data = useLongText({ store, shown }, 'grammar');
  if (!info || !data) return null;
  if (info.origin === null || info.empty) return <Missing store={store} shown={shown} info={info} />;
  const { lineCount, markedRow, state } = data.outline;
  const noPlace = state === null ? 'Select a token to see its place.' : NO_PLACE[state];
  return (
    <>
      <div class="text-bar">
        <p class="quiet">
          From {info.origin} · {info.lazy ? 'lazy' : 'active from the first token'} ·{' '}
          {plural(lineCount, 'line')}
        </p>
        <Attach store={store} appearance="link" />
        <CopyText store={store} scope={data.scope} />
      </div>
      <div class="text-notes">
        {info.lazy && <Triggers info={info} />}
        {info.notes.map(({ message }) => (
          <TurnNote icon="warning" text={message} />
        ))}
        <p class="quiet">
          {markedRow === null ? noPlace : 'Marked: what the grammar allowed at this token.'}
        </p>
      </div>
      <LongText store={store} data={data} />
    </>
  );
}
