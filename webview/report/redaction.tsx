/** What was replaced, and the ways to change that. */
import type { JSX } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import {
  type FromPreview,
  type PreviewState,
  type TextEdit,
  withoutMargins,
} from '../../src/view/report-preview';
import { formatCount, plural } from '../../src/base/quote';
import { Icon } from '../icon';
import { drawn } from '../text';
import { Button } from '../toolkit';

export interface PreviewProps {
  state: PreviewState;
  post: (message: FromPreview) => void;
}

const ROWS_AT_A_TIME = 100;
const SHOWN_CHARACTERS = 200;

interface RedactionRow {
  kind: string;
  text: string;
  result: JSX.Element | string;
  title: string;
  type: TextEdit['type'];
}

function rowsOf({ replacements, edits: { texts, undone } }: PreviewState): RedactionRow[] {
  const listed = new Set([...replacements, ...undone].map(({ text }) => text));
  const kept = <strong>Not redacted</strong>;
  return [
    ...texts
      .filter((text) => !listed.has(text))
      .map((text): RedactionRow => ({
        kind: 'your text',
        text,
        result: (
          <span class="line warning">
            No match of its own
            <Icon name="warning" />
          </span>
        ),
        title: 'Remove',
        type: 'removeText',
      })),
    ...undone.map((one): RedactionRow => ({ ...one, result: kept, title: 'Redact', type: 'redo' })),
    ...replacements.map((one): RedactionRow => ({
      ...one,
      result: <code>{one.placeholder}</code>,
      title: 'Undo',
      type: 'undo',
    })),
  ];
}

function Replacements({ state, post }: PreviewProps): JSX.Element | null {
  const [limit, setLimit] = useState(ROWS_AT_A_TIME);
  const rows = rowsOf(state);
  if (rows.length === 0) return null;
  return (
    <>
      <table aria-label="Replacements">
        <tr class="quiet">
          <th>Kind</th>
          <th>Original</th>
          <th colSpan={2}>In the report</th>
        </tr>
        {rows.slice(0, limit).map(({ kind, text, result, title, type }) => (
          <tr key={`${kind} ${text}`}>
            <td>{kind}</td>
            <td class="original">
              <code>{drawn(text.slice(0, SHOWN_CHARACTERS), true)}</code>
              {text.length > SHOWN_CHARACTERS && `… (${plural(text.length, 'character')})`}
            </td>
            <td>{result}</td>
            <td class="end">
              <button
                class="link"
                aria-disabled={state.busy}
                onClick={() => post({ type: 'edit', edit: { type, text } })}
              >
                {title}
              </button>
            </td>
          </tr>
        ))}
      </table>
      {rows.length > limit && (
        <button class="link" onClick={() => setLimit(limit * 2)}>
          Show more ({formatCount(rows.length - limit)} left)
        </button>
      )}
    </>
  );
}

function Patterns({ state: { patternCounts, edits, busy }, post }: PreviewProps): JSX.Element | null {
  if (patternCounts.length === 0) return null;
  return (
    <table aria-label="Your patterns">
      <tr class="quiet">
        <th>Your pattern</th>
        <th colSpan={2}>Places replaced</th>
      </tr>
      {patternCounts.map(({ pattern, count }) => (
        <tr key={pattern}>
          <td class="original">
            <code>{drawn(pattern, true)}</code>
          </td>
          <td>
            <span class={count === 0 ? 'line warning' : 'line'}>
              {formatCount(count)}
              {count === 0 && edits.patterns.includes(pattern) && <Icon name="warning" />}
            </span>
          </td>
          <td class="end">
            {edits.patterns.includes(pattern) ? (
              <button
                class="link"
                aria-disabled={busy}
                onClick={() => post({ type: 'edit', edit: { type: 'removePattern', text: pattern } })}
              >
                Remove
              </button>
            ) : (
              <span class="quiet">In the settings</span>
            )}
          </td>
        </tr>
      ))}
    </table>
  );
}

function Addition({ state: { busy, edits }, post }: PreviewProps): JSX.Element {
  const [text, setText] = useState('');
  const [isPattern, setPattern] = useState(false);
  const sent = useRef<string | null>(null);
  // What was refused stays in the box, to be mended.
  useEffect(() => {
    if (busy || sent.current === null) return;
    const isAdded = isPattern ? edits.patterns.includes(text) : edits.texts.includes(withoutMargins(text));
    if (sent.current === text && isAdded) setText('');
    sent.current = null;
  }, [busy, edits]);
  const blocked = busy || withoutMargins(text) === '';
  const add = (): void => {
    if (blocked) return;
    sent.current = text;
    post({ type: 'edit', edit: { type: isPattern ? 'addPattern' : 'addText', text } });
  };
  return (
    <div class="addition">
      <input
        type="text"
        aria-label="More to redact"
        placeholder={isPattern ? 'A pattern to redact, such as ACME-\\d+' : 'Another text to redact'}
        spellcheck={false}
        value={text}
        onInput={(event) => setText(event.currentTarget.value)}
        onKeyDown={({ key, isComposing }) => key === 'Enter' && !isComposing && add()}
      />
      <label>
        <input type="checkbox" checked={isPattern} onChange={() => setPattern(!isPattern)} />
        Regular expression
      </label>
      <Button appearance="secondary" disabled={blocked} onClick={add}>
        Add
      </Button>
    </div>
  );
}

export function Redaction(props: PreviewProps): JSX.Element {
  const { state } = props;
  return (
    <section aria-label="Redaction">
      <h2>
        Redaction <span class="quiet">{plural(state.replacements.length, 'value')} replaced</span>
      </h2>
      <p class="quiet">It finds only known forms and names. This list stays private.</p>
      <Replacements {...props} />
      <Patterns {...props} />
      <Addition {...props} />
    </section>
  );
}
