/** Whether the report's request has the fault, and the user's shrunk request where only that has. */
import type { JSX } from 'preact';
import { reproductionText } from '../../src/view/wording/rates';
import { Icon } from '../icon';
import { Button } from '../toolkit';
import { Passage } from './public-text';
import type { PreviewProps } from './redaction';

export function Reproduction({ state, post }: PreviewProps): JSX.Element | null {
  const { files, reproduction, shrunk, canVerify, trying, busy } = state;
  if (!files.some(({ name }) => name === 'request.json')) return null;
  const offersRun = canVerify && trying === null;
  const isOffered = shrunk && !shrunk.included && shrunk.reproduction?.faults !== 0;
  const include = (kept: boolean, title: string): JSX.Element => (
    <Button
      appearance={kept ? 'primary' : 'secondary'}
      disabled={busy}
      onClick={() => post({ type: 'edit', edit: { type: 'shrunk', kept } })}
    >
      {title}
    </Button>
  );
  return (
    <section aria-label="Reproduction">
      <div class="title-row">
        <h2>The zip’s request {reproductionText(reproduction)}</h2>
        {offersRun && (
          <Button appearance="secondary" onClick={() => post({ type: 'verify' })}>
            Reproduce
          </Button>
        )}
      </div>
      {offersRun && (
        <p class="quiet">
          Your server can count how often it shows the fault. If the fault needs your text, that is shrunk and
          shown here first.
        </p>
      )}
      {trying !== null && (
        <p class="line">
          <Icon name="loading" />
          <span>{trying}…</span>
          <button class="link" onClick={() => post({ type: 'cancel' })}>
            Stop
          </button>
        </p>
      )}
      {isOffered && (
        <>
          <Passage
            label={`Your own request, shrunk, ${reproductionText(shrunk.reproduction)}:`}
            text={shrunk.text}
          />
          <p class="title-row">
            {include(true, 'Include It')}
            <span class="quiet">All of it then becomes public.</span>
          </p>
        </>
      )}
      {shrunk?.included && (
        <p class="title-row">
          {include(false, 'Take It Out')}
          <span class="quiet">It is your own request, shrunk.</span>
        </p>
      )}
    </section>
  );
}
