/** The user's choices for a faulty call that waits. Going on from a candidate is in the inspector. */
import type { JSX } from 'preact';
import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { isObject, parseJson } from '../src/base/json';
import type { Decision } from '../src/view/actions';
import { drawnText } from '../src/view/glyphs';
import { editedArguments } from '../src/view/guard';
import type { BreakpointView, EditableValue } from '../src/view/model';
import { LinkOrButton } from './action-button';
import { findingInHand, offerOf } from './actions';
import { useRedraw } from './hooks';
import type { Store } from './store';
import { Sentence } from './text';

function TimeLeft({ until, hasMend }: BreakpointView): JSX.Element {
  const redraw = useRedraw();
  useEffect(() => {
    const timer = setInterval(redraw, 1000);
    return () => clearInterval(timer);
  }, []);
  const seconds = Math.max(0, Math.floor((Date.parse(until) - Date.now()) / 1000));
  return (
    <span class="quiet" role="timer">
      {hasMend ? 'Takes the mend' : 'Releases it'} in {Math.floor(seconds / 60)}:
      {String(seconds % 60).padStart(2, '0')}
    </span>
  );
}

interface EditorProps {
  value: EditableValue;
  decide: (decision: Decision) => void;
  close: () => void;
}

function ValueEditor({ value, decide, close }: EditorProps): JSX.Element {
  const [typed, setTyped] = useState(value.text);
  const box = useRef<HTMLTextAreaElement>(null);
  useLayoutEffect(() => box.current?.focus(), []);
  const json = editedArguments(value, typed);
  const isValid = isObject(parseJson(json));
  function deliver(): void {
    decide({ action: 'edit', call: value.call, arguments: json });
    close();
  }
  return (
    <div class="value-editor">
      <label>
        <span class="quiet">{drawnText(value.label, true)}</span>
        <textarea
          ref={box}
          rows={Math.min(6, typed.split('\n').length)}
          spellcheck={false}
          value={typed}
          aria-invalid={!isValid}
          onInput={({ currentTarget }) => setTyped(currentTarget.value)}
          onKeyDown={({ key }) => key === 'Escape' && close()}
        />
      </label>
      <div class="decisions">
        <LinkOrButton
          appearance="primary"
          hint="The agent gets the call as you typed it."
          disabled={!isValid}
          onClick={deliver}
        >
          Deliver
        </LinkOrButton>
        <LinkOrButton hint={undefined} onClick={close}>
          Cancel
        </LinkOrButton>
        {!isValid && <span role="alert">The arguments must be a JSON object.</span>}
      </div>
    </div>
  );
}

export function Breakpoint({
  store,
  breakpoint,
}: {
  store: Store;
  breakpoint: BreakpointView;
}): JSX.Element | null {
  const [edited, setEdited] = useState<EditableValue | null>(null);
  const offer = offerOf(store, 'decide');
  if (!offer) return null;
  const { hasMend, problem, values } = breakpoint;
  const { obstacle } = offer;
  const value = values.find(({ finding }) => finding === findingInHand(store)?.id) ?? values[0];
  const decide = (decision: Decision): void => store.act({ name: 'decide', decision });
  const button = (label: string, hint: string, onClick: () => void, isMain = false): JSX.Element => (
    <LinkOrButton
      appearance={isMain ? 'primary' : 'secondary'}
      hint={obstacle ?? hint}
      disabled={obstacle !== null}
      onClick={onClick}
    >
      {label}
    </LinkOrButton>
  );
  return (
    // The second click of a double click would decide on the next call that waits.
    <div class="breakpoint" onClickCapture={(event) => event.detail > 1 && event.stopPropagation()}>
      {problem !== null && (
        <p>
          <Sentence text={`The last attempt was no mend. ${problem}`} />
        </p>
      )}
      {edited ? (
        <ValueEditor value={edited} decide={decide} close={() => setEdited(null)} />
      ) : (
        <div class="decisions">
          {hasMend &&
            button(
              'Take the mend',
              'The agent gets the mended reply.',
              () => decide({ action: 'mend' }),
              true,
            )}
          {button('Release', 'The agent gets the reply as the model wrote it.', () =>
            decide({ action: 'release' }),
          )}
          {value && button('Edit the value', 'Type what the agent gets.', () => setEdited(value))}
          {button('Refuse', 'The agent gets the reply without its faulty calls.', () =>
            decide({ action: 'refuse' }),
          )}
          <TimeLeft {...breakpoint} />
        </div>
      )}
    </div>
  );
}
