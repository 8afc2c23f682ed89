import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { isProvable } from '../src/view/actions';
import { drawnText } from '../src/view/glyphs';
import type { Cause, Finding, TurnOverview } from '../src/view/model';
import { ActionButton } from './action-button';
import { EXPORT_HINT } from './actions';
import { HiddenFindings, HideFinding } from './choices';
import { classes } from './format';
import { Icon } from './icon';
import { TurnRecovery } from './recovery';
import { isHeadlineFault, spotOf } from '../src/view/faults';
import type { Store } from './store';
import { Sentence, TurnNote } from './text';
import type { TabProps } from './token-list';
import { plural } from '../src/base/quote';

const CAUSES: Record<Cause, string> = {
  grammar: 'The grammar ruled out what the model wanted.',
  sampler: 'The sampler picked an unlikely token.',
  model: 'The model itself wanted this.',
  parser: "The server's parser changed what the model wrote.",
  client: 'The request or the client caused this.',
  template: 'The chat template caused this.',
  server: 'The server did this, outside its parser.',
  unknown: 'The evidence does not settle the cause.',
};

function Message({ finding, store }: { finding: Finding; store: Store }): JSX.Element {
  const spot = spotOf(finding);
  const sentence = <Sentence text={finding.message} />;
  if (!spot) return <span class="message">{sentence}</span>;
  return (
    <button class="message" title="Show in the timeline" onClick={() => store.select(spot, 'center')}>
      {sentence}
    </button>
  );
}

function Evidence({ finding }: { finding: Finding }): JSX.Element {
  return (
    <ul class="evidence">
      {finding.evidence.map((line) => (
        <li>
          <Sentence text={line} />
        </li>
      ))}
      <li class="quiet">Rule: {finding.rule}</li>
    </ul>
  );
}

function Advice({ finding, store }: { finding: Finding; store: Store }): JSX.Element {
  const { advice } = finding;
  return (
    <p class="advice">
      {advice !== null && <Sentence text={`What to try: ${advice}`} />}
      <HideFinding store={store} finding={finding} />
    </p>
  );
}

function Proof({ finding, store }: { finding: Finding; store: Store }): JSX.Element | null {
  if (finding.proven) {
    return (
      <button class="link" onClick={() => store.showResult('experiments', finding.token)}>
        Show proof
      </button>
    );
  }
  if (!isProvable(finding)) return null;
  return (
    <ActionButton
      store={store}
      action={{ name: 'prove', finding: finding.id }}
      appearance={finding.severity === 'note' ? 'link' : 'primary'}
      hint="Asks the server to continue from just before this token with no grammar. It uses the server's cache."
    >
      Prove it
    </ActionButton>
  );
}

function Headline({ finding, all, store }: { finding: Finding; all: Finding[]; store: Store }): JSX.Element {
  const [open, setOpen] = useState(false);
  const related = all.filter(({ under }) => under === finding.id);
  return (
    <li class={classes('finding', finding.severity)}>
      <div class="headline">
        <Icon name={finding.severity} label={finding.severity} />
        <Message finding={finding} store={store} />
        <span class="finding-actions">
          <span class={`cause cause-${finding.cause}`} title={CAUSES[finding.cause]}>
            Cause: {finding.cause}
            {finding.proven && [', proven ', <Icon name="check" />]}
          </span>
          <Proof finding={finding} store={store} />
          <ActionButton
            store={store}
            action={{ name: 'exportReport', finding: finding.id }}
            appearance="link"
            hint={EXPORT_HINT}
          >
            Export report
          </ActionButton>
          <button class="link" aria-expanded={open} onClick={() => setOpen(!open)}>
            <Icon name={open ? 'chevron-down' : 'chevron-right'} />
            Evidence{related.length > 0 && ` and ${related.length} related`}
          </button>
        </span>
      </div>
      {(open || isHeadlineFault(finding)) && <Advice finding={finding} store={store} />}
      {open && <Evidence finding={finding} />}
      {open &&
        related.map((other) => (
          <div class="related">
            <div class="headline">
              <Icon name={other.severity} label={other.severity} />
              <Message finding={other} store={store} />
            </div>
            <Advice finding={other} store={store} />
            <Evidence finding={other} />
          </div>
        ))}
    </li>
  );
}

function calmLine({ status, flowRows, unchecked }: TurnOverview): JSX.Element {
  const passed = status.kind === 'ended' && flowRows > 0;
  const rest =
    status.kind === 'live'
      ? 'so far'
      : passed
        ? unchecked.length > 0
          ? 'in what could be checked'
          : 'in this turn'
        : 'in what was recorded';
  return (
    <p class="calm">
      <Icon name={passed ? 'pass' : 'note'} />
      No errors or warnings {rest}.
    </p>
  );
}

export function Findings({ store, shown }: TabProps): JSX.Element {
  const { turn, id } = shown;
  const headlines = turn.findings.filter(({ under }) => under === null);
  return (
    <section class="findings" aria-label="Findings">
      {store.reading && (
        <p class="calm">
          <Icon name="note" />
          The file is still being read, so findings may be missing.
        </p>
      )}
      {!store.reading && !headlines.some(isHeadlineFault) && calmLine(turn)}
      {headlines.length > 0 && (
        <ul>
          {headlines.map((finding) => (
            <Headline key={`${id} ${finding.id}`} finding={finding} all={turn.findings} store={store} />
          ))}
        </ul>
      )}
      {turn.findingsLeftOut > 0 && (
        <p class="turn-note">
          <Sentence
            text={`${plural(turn.findingsLeftOut, 'more finding')}: \`tokenscope check\` lists all.`}
          />
        </p>
      )}
      <HiddenFindings store={store} />
      <TurnRecovery store={store} shown={shown} />
      {turn.unchecked.length > 0 && (
        <TurnNote text={turn.unchecked.map(({ message }) => message).join(' ')} />
      )}
      {turn.notes.map((note) => (
        <TurnNote text={note.message} />
      ))}
    </section>
  );
}

/** What a screen reader is told. It changes only with the findings, never with each token. */
export function announcement(turn: TurnOverview | undefined): string {
  const faults = turn?.findings.filter(isHeadlineFault) ?? [];
  const [first] = faults;
  if (!first) return turn && turn.status.kind !== 'live' ? `${turn.status.text}. No errors or warnings.` : '';
  const message = drawnText(first.message, true).replaceAll('`', '');
  return `${plural(faults.length, 'finding')}. ${first.severity}: ${message} Cause: ${first.cause}.`;
}
