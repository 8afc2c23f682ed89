import { isFault, isProvable } from '../turn/summary';
import type { Finding, Spot } from './model';

export function isHeadlineFault({ under, severity }: Finding): boolean {
  return under === null && severity !== 'note';
}

export function spotOf({ token, range }: Finding): Spot | null {
  return token === null && range === null ? null : { token, offset: range?.start ?? null };
}

/** These rules need a second turn. They are named here to keep the rules themselves out of the page. */
const ACROSS_TURNS = ['cache-miss', 'changed-history', 'failed-call'];

/** A fault that trials of the turn's own request can show again. */
export function isRepeatable(finding: Finding): boolean {
  return isFault(finding) && !ACROSS_TURNS.includes(finding.rule);
}

/** A note is proven only at its token, which need not be known yet, since a proof recovers the tokens first. */
export function canProve(finding: Finding): boolean {
  return (
    isRepeatable(finding) || isProvable({ ...finding, token: finding.token ?? finding.range?.start ?? null })
  );
}
