/** The turn's faults, and under them one quiet line for all else that is known about it. */
import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { capitalised, plural } from '../src/base/quote';
import { isHeadlineFault } from '../src/view/faults';
import { drawnText } from '../src/view/glyphs';
import type { Finding, TurnOverview } from '../src/view/model';
import { type Calm, calmLine } from '../src/view/wording/turn';
import { DialectPicker, HiddenFindings } from './choices';
import { FindingCard } from './finding-card';
import { classes } from './format';
import { Icon } from './icon';
import { RecoverLink, recoveryNote } from './recovery';
import { TurnNote } from './text';
import type { TabProps } from './token-list';

function calmOf({ status, flowRows, unchecked }: TurnOverview): Calm {
  return calmLine(status, flowRows > 0, unchecked.length === 0);
}

function Cards({ store, shown, findings }: TabProps & { findings: Finding[] }): JSX.Element {
  return (
    <ul class="cards">
      {findings.map((finding) => (
        <FindingCard key={finding.id} finding={finding} all={shown.turn.findings} store={store} />
      ))}
    </ul>
  );
}

export function Findings({ store, shown }: TabProps): JSX.Element {
  const [open, setOpen] = useState(false);
  const { turn } = shown;
  const faults = turn.findings.filter(isHeadlineFault);
  const minor = turn.findings.filter(({ under, severity }) => under === null && severity === 'note');
  const notes = [
    turn.findingsLeftOut > 0 &&
      `${plural(turn.findingsLeftOut, 'more finding')}: \`tokenscope check\` lists all.`,
    recoveryNote(store, turn),
    ...turn.notes.map(({ message }) => message),
  ].filter((note) => typeof note === 'string');
  const counts = [
    minor.length + notes.length > 0 && plural(minor.length + notes.length, 'note'),
    turn.unchecked.length > 0 && 'not all was checked',
  ].filter(Boolean);
  const summary = counts.join(', ') || 'details';
  const calm: Calm = store.reading
    ? { mark: 'note', text: 'The file is still being read, so findings may be missing.' }
    : calmOf(turn);
  const isOpened = open || faults.some(({ id }) => id === store.openFinding);
  return (
    <section class={classes('findings', isOpened && 'open')} aria-label="Findings">
      {faults.length > 0 && <Cards store={store} shown={shown} findings={faults} />}
      <div class="quiet-line">
        {(store.reading || faults.length === 0) && (
          <p class="calm">
            <Icon name={calm.mark} />
            {calm.text}
          </p>
        )}
        {faults.length > 1 && <span>{plural(faults.length, 'fault')} in this turn</span>}
        <button class="disclosure" aria-expanded={open} onClick={() => setOpen(!open)}>
          <Icon name={open ? 'chevron-down' : 'chevron-right'} />
          {capitalised(summary)}
        </button>
        <RecoverLink store={store} shown={shown} />
        <HiddenFindings store={store} />
      </div>
      <div class="turn-details" hidden={!open}>
        <Cards store={store} shown={shown} findings={minor} />
        {[...turn.unchecked.map(({ message }) => message), ...notes].map((text) => (
          <TurnNote text={text} />
        ))}
        <div class="turn-facts">
          {turn.flowRows > 0 && <DialectPicker store={store} dialect={turn.dialect} />}
          <span>{drawnText([turn.server, turn.grammar].filter(Boolean).join(' · '), true)}</span>
        </div>
      </div>
    </section>
  );
}

/** What a screen reader is told. It changes only with the findings, never with each token. */
export function announcement(turn: TurnOverview | undefined): string {
  const faults = turn?.findings.filter(isHeadlineFault) ?? [];
  const [first] = faults;
  if (!first) return turn && turn.status.kind !== 'live' ? calmOf(turn).text : '';
  const message = drawnText(first.message, true).replaceAll('`', '');
  return `${plural(faults.length, 'finding')}. ${first.severity}: ${message} Cause: ${first.cause}.`;
}
