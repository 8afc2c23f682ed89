/** Exactly what is in a report's zip and on the clipboard. */
import type { JSX } from 'preact';
import { Icon } from '../icon';
import { drawn, Sentence } from '../text';
import { Button } from '../toolkit';
import { PublicText } from './public-text';
import { Reproduction } from './reproduction';
import { Redaction, type PreviewProps } from './redaction';

const CONTENTS: Record<string, string> = {
  'report.md': 'The issue’s text',
  'request.json': 'The request',
  'reproduce.sh': 'Sends the request with curl',
  'turn.tokens.jsonl': 'The trace',
  'grammar.gbnf': 'The grammar',
  'template.jinja': 'The chat template',
  'prompt.txt': 'The prompt',
  'timeline.html': 'The timeline, as an offline page',
};
const OUTLINES: Record<string, string> = {
  'grammar.gbnf': 'The grammar’s rule at the fault',
  'template.jinja': 'The chat template, without its prose',
  'prompt.txt': 'The prompt’s markers',
};

function size(bytes: number): string {
  if (bytes < 1000) return `${bytes} B`;
  return bytes < 1e6 ? `${(bytes / 1000).toFixed(1)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;
}

function Status({ state: { busy, outcome }, post }: PreviewProps): JSX.Element {
  const { level, message } = outcome ?? { level: 'pass', message: '' };
  return (
    <div class={`outcome ${level}`} role="status">
      <Icon name={busy ? 'loading' : level} />
      <Sentence text={busy ? 'Rewriting the report…' : message} />
      {busy && (
        <button class="link" onClick={() => post({ type: 'cancel' })}>
          Cancel
        </button>
      )}
    </div>
  );
}

function Zip({ state, post }: PreviewProps): JSX.Element {
  const button = (type: 'reveal' | 'saveAs' | 'copyPath', title: string): JSX.Element => (
    <Button appearance="secondary" onClick={() => post({ type })}>
      {title}
    </Button>
  );
  return (
    <section aria-label="Zip">
      <div class="title-row">
        <h2>
          In the zip <span class="quiet">{size(state.bytes)}</span>
        </h2>
        {state.canReveal && button('reveal', 'Reveal')}
        {button('saveAs', 'Save As…')}
        {button('copyPath', 'Copy Path')}
      </div>
      {[state.path, ...state.copies].map((path) => (
        <p class="path">{drawn(path, true)}</p>
      ))}
      {state.remote && (
        <p class="quiet">
          It is on the remote machine. To get it here, use Save As… and Show Local, or save it in the
          workspace and download it from the explorer.
        </p>
      )}
      <table aria-label="Files">
        {state.files.map(({ name, bytes }) => (
          <tr key={name}>
            <td>
              <button class="link" title="View" onClick={() => post({ type: 'view', name })}>
                {name}
              </button>
            </td>
            <td class="quiet">{(state.edits.full ? undefined : OUTLINES[name]) ?? CONTENTS[name]}</td>
            <td class="end">{size(bytes)}</td>
          </tr>
        ))}
      </table>
      {state.missing.length > 0 && (
        <p class="line note">
          <Icon name="note" />
          <Sentence text={`Missing: ${state.missing.join('; ')}.`} />
        </p>
      )}
    </section>
  );
}

export function Preview(props: PreviewProps): JSX.Element {
  const { state, post } = props;
  const copyText = (): void => post({ type: 'copyText' });
  return (
    <main class="report">
      <header>
        <div class="title-row">
          <h1>Bug report</h1>
          {/* As links, because the editor's openExternal would encode their queries a second time. */}
          {state.forms.map(({ project, url }, index) => (
            <a
              class={index === 0 ? 'form primary' : 'form'}
              href={url}
              title="Opens GitHub, with the start of the issue’s text in the address"
              onClick={copyText}
            >
              Open {project}’s issue form
            </a>
          ))}
        </div>
        {state.noFormReason !== null && (
          <p class="line note" role="note">
            <Icon name="note" />
            <Sentence text={state.noFormReason} />
          </p>
        )}
        <p class="quiet">
          Nothing was uploaded.{' '}
          {state.forms.length > 0
            ? 'Read this first: what you attach on GitHub is public at once. Then paste the text and attach the zip.'
            : 'Read this before you share it with anyone.'}
        </p>
        <Status {...props} />
      </header>
      <div class="column">
        <PublicText {...props} />
        <section aria-label="Issue text">
          <div class="title-row">
            <h2>The issue’s text</h2>
            <Button appearance="secondary" onClick={copyText}>
              Copy Text
            </Button>
          </div>
          <pre>{state.issueText}</pre>
        </section>
      </div>
      <div class="column">
        {state.warnings.length > 0 && (
          <ul class="warnings warning" aria-label="Warnings">
            {state.warnings.map((warning) => (
              <li class="line">
                <Icon name="warning" />
                <Sentence text={warning} />
              </li>
            ))}
          </ul>
        )}
        <Reproduction {...props} />
        <Redaction {...props} />
        <Zip {...props} />
      </div>
    </main>
  );
}
