/** A finding in words. `view/headline.ts` has its two plain lines. */
import { quote } from '../../base/quote';
import { evidenceLines } from '../../rules/wording';
import { isFault } from '../../turn/summary';
import type { Finding, TextPair } from '../../turn/types';
import { type Blocks, either, line, list, quiet, section, toned, type Words } from '../document';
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

export function fixWords({ advice }: Pick<Finding, 'advice'>): Words {
  return [toned('strong', 'The fix:'), ' ', advice];
}

/** What stands under a finding's headline, wherever it is shown whole. A page has the fix in the headline itself. */
export function findingDetails(finding: Finding): Blocks {
  const { advice, fix } = finding;
  return [
    list(evidenceOf(finding).map(evidenceItem)),
    fix
      ? either(false, line(fixWords(finding)))
      : advice !== null && line(toned('strong', 'What to try:'), ' ', advice),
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
