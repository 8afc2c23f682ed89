/** One finding: two plain lines and one main button, until it is opened. */
import type { JSX } from 'preact';
import { canProve, spotOf } from '../src/view/faults';
import { causeSentence, statementOf, wroteAndMeant } from '../src/view/headline';
import type { Finding } from '../src/view/model';
import { findingDetails, fixWords } from '../src/view/wording/finding';
import { applyButton } from '../src/view/wording/fix';
import { ActionButton, drawButton } from './action-button';
import { HideFinding } from './choices';
import { drawBlocks, drawWords } from './document';
import { classes } from './format';
import { Icon } from './icon';
import type { Store } from './store';
import { Sentence } from './text';

const HEADLINE_CONTEXT = 24;

interface Props {
  finding: Finding;
  store: Store;
}

function WhatIsWrong({ finding }: { finding: Finding }): JSX.Element {
  // The guard's line has a mended fault's two values.
  const values = !finding.mended && wroteAndMeant(finding, HEADLINE_CONTEXT);
  const statement = <Sentence text={statementOf(finding)} />;
  if (!values) return statement;
  return (
    <>
      {drawWords(values)}
      {/* The two may sound alike. */}
      <span class="unseen"> {statement}</span>
    </>
  );
}

function Message({ finding, store }: Props): JSX.Element {
  const spot = spotOf(finding);
  const words = <WhatIsWrong finding={finding} />;
  if (!spot) return <span class="message">{words}</span>;
  return (
    <button class="message" title="Show its token" onClick={() => store.select(spot, 'center')}>
      {words}
    </button>
  );
}

function Details({ finding, store, isRelated }: Props & { isRelated: boolean }): JSX.Element {
  const { emitted, meant, rule } = finding;
  return (
    <div class={classes('details', isRelated && 'related')}>
      {isRelated && (
        <p>
          <Icon name={finding.severity} label={finding.severity} />{' '}
          <Message finding={finding} store={store} />
        </p>
      )}
      {!isRelated && !finding.mended && emitted && meant && (
        <p>
          <Sentence text={`${statementOf(finding)}.`} />
        </p>
      )}
      {drawBlocks(findingDetails(finding))}
      <p class="finding-footer">
        <span class="quiet">Rule: {rule}</span>
        <HideFinding store={store} finding={finding} />
      </p>
    </div>
  );
}

function Proof({ finding, store }: Props): JSX.Element | null {
  if (finding.proven) {
    return (
      <button class="link" onClick={() => store.showResult('experiments', finding.token)}>
        Show proof
      </button>
    );
  }
  if (!canProve(finding)) return null;
  return (
    <ActionButton
      store={store}
      action={{ name: 'prove', finding: finding.id }}
      appearance={finding.severity === 'note' ? 'link' : 'primary'}
      hint="Asks the server again with one thing changed at a time, and tries fixes. It uses the server's cache."
    >
      Prove it
    </ActionButton>
  );
}

/** The proof may be of any finding of the group. */
function TriedFix({ group, store }: { group: Finding[]; store: Store }): JSX.Element | null {
  const fixed = group.find(({ fix }) => fix);
  if (!fixed?.fix) return null;
  const button = applyButton(fixed.fix);
  return (
    <div class="tried-fix">
      <p>{drawWords(fixWords(fixed))}</p>
      {button && drawButton(store, button)}
    </div>
  );
}

export function FindingCard({ finding, all, store }: Props & { all: Finding[] }): JSX.Element {
  const open = store.openFinding === finding.id;
  const group = [finding, ...all.filter(({ under }) => under === finding.id)];
  return (
    <li class={classes('finding', finding.severity, finding.mended && 'mended', open && 'open')}>
      <div class="headline">
        <Icon name={finding.severity} label={finding.severity} />
        <div class="finding-lines">
          <Message finding={finding} store={store} />
          <p class="why">
            <span class="unseen">
              Cause: {finding.cause}
              {finding.proven && ', proven'}.{' '}
            </span>
            <Sentence text={causeSentence(finding)} />
          </p>
        </div>
        <Proof finding={finding} store={store} />
        <button
          class="tool"
          aria-label="Evidence"
          title="The evidence, and what to try"
          aria-expanded={open}
          onClick={() => store.setOpenFinding(open ? null : finding.id)}
        >
          <Icon name={open ? 'chevron-up' : 'chevron-down'} />
        </button>
      </div>
      <TriedFix group={group} store={store} />
      {open && group.map((each) => <Details finding={each} store={store} isRelated={each !== finding} />)}
    </li>
  );
}
