/** A finding in words. `view/headline.ts` has its two plain lines. */
import { quote } from '../../base/quote';
import { evidenceLines } from '../../rules/wording';
import { isFault } from '../../turn/summary';
import type { Finding, TextPair } from '../../turn/types';
import { type Blocks, either, line, list, quiet, section, toned, type Words } from '../document';
import { applyButton } from './fix';
import { contrast, evidenceOf, wroteAndMeant } from '../headline';

/** How much of a value is shown, on each side of where it differs from another. */
const CONTEXT = 200;

type Brief = Pick<Finding, 'severity' | 'rule' | 'token' | 'message'>;

function kindOf({ severity, rule, token }: Brief): Words {
  return [toned(severity, severity), ` ${rule}`, token !== null && ` at token ${token}`];
}

export function findingInBrief(finding: Brief): Words {
  return [kindOf(finding), ': ', finding.message];
}

function evidenceItem(item: string | TextPair): Blocks {
  const lines = evidenceLines(item).map((text) => line(text));
  if (typeof item === 'string' || item.texts.some(({ text }) => text === '')) return lines;
  const [first, second] = item.texts;
  const [above, below] = contrast(first.text, second.text, CONTEXT);
  const rows = [
    [quiet(first.label), above],
    [quiet(second.label), below],
  ];
  return either(
    [item.lead !== undefined && line(`${item.lead}:`), { kind: 'table', look: 'pair', rows }],
    lines,
  );
}

/** What stands under a finding's headline, wherever it is shown whole. */
export function findingDetails(finding: Finding): Blocks {
  const { advice, fix } = finding;
  return [
    list(evidenceOf(finding).map(evidenceItem)),
    advice !== null &&
      line(toned('strong', fix ? 'The fix:' : 'What to try:'), ' ', advice, fix && applyButton(fix)),
  ];
}

/** With those of `all` that are grouped under it. A note gets no details. */
export function findingDocument(finding: Finding, all: readonly Finding[]): Blocks {
  const related = all.filter(({ under }) => under === finding.id);
  const { message, cause, proven, emitted } = finding;
  const values = wroteAndMeant(finding, CONTEXT) ?? (emitted !== null && `Wrote ${quote(emitted, CONTEXT)}.`);
  return section(
    [kindOf(finding), ', cause: ', toned('strong', cause), proven && ', proven by experiment'],
    line(toned('strong', message)),
    isFault(finding) && [values !== false && line(values), findingDetails(finding)],
    list(related.map((other) => line('With it: ', findingInBrief(other)))),
  );
}
