/** The user's own text that a report will publish, and the choice of how much. */
import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { PreviewEdit, PreviewState, ReportEdits } from '../../src/view/report-preview';
import { plural } from '../../src/base/quote';
import { drawn } from '../text';
import type { PreviewProps } from './redaction';

/** Enough for a shrunk request, which must be seen whole. */
const SHOWN_CHARACTERS = 6000;

export function Passage({ label, text }: PreviewState['publicTexts'][number]): JSX.Element {
  const [limit, setLimit] = useState(SHOWN_CHARACTERS);
  const lines = text.slice(0, limit).split(/\r?\n/);
  return (
    <figure>
      <figcaption class="quiet">{drawn(label, true)}</figcaption>
      <pre>{lines.map((line, index) => [index > 0 && '\n', drawn(line, true)])}</pre>
      {text.length > limit && (
        <button class="link" onClick={() => setLimit(limit * 10)}>
          Show more ({plural(text.length - limit, 'character')} left, also public)
        </button>
      )}
    </figure>
  );
}

interface ToggleProps extends PreviewProps {
  role: 'switch' | 'checkbox';
  checked: boolean;
  edit: PreviewEdit;
  children: string;
}

function Toggle({ state, post, role, checked, edit, children }: ToggleProps): JSX.Element {
  return (
    <label>
      <input
        type="checkbox"
        role={role}
        checked={checked}
        aria-disabled={state.busy}
        onClick={(event) => {
          // It shows what the zip holds, so it moves when the zip has changed.
          event.preventDefault();
          post({ type: 'edit', edit });
        }}
      />
      {children}
    </label>
  );
}

function extentOf({ conversation, full }: ReportEdits): string {
  if (!conversation)
    return 'The zip holds only this text of yours, and not even the places of your messages.';
  return full
    ? 'The zip holds every message, the system prompt and all tool results, redacted. Read them all before you post it.'
    : 'The zip holds only this text of yours. The rest is structure, markers and the sampler’s numbers.';
}

export function PublicText(props: PreviewProps): JSX.Element {
  const { edits, publicTexts } = props.state;
  const { conversation, full } = edits;
  return (
    <section aria-label="Public text">
      <h2>Your text that will be public</h2>
      <p class={full ? undefined : 'quiet'}>{extentOf(edits)}</p>
      <div class="toggles">
        <Toggle {...props} role="switch" checked={full} edit={{ type: 'full', kept: !full }}>
          Include the whole conversation
        </Toggle>
        <Toggle
          {...props}
          role="checkbox"
          checked={!conversation}
          edit={{ type: 'conversation', kept: !conversation }}
        >
          Leave the conversation out
        </Toggle>
      </div>
      {publicTexts.map((passage, index) => (
        <Passage key={`${index} ${passage.label}`} {...passage} />
      ))}
    </section>
  );
}
