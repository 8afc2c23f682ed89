import { isFault, isProvable } from '../turn/summary';
import type { Finding, Spot } from './model';

export function isHeadlineFault({ under, severity }: Finding): boolean {
  return under === null && severity !== 'note';
}

export function spotOf({ token, range }: Finding): Spot | null {
  return token === null && range === null ? null : { token, offset: range?.start ?? null };
}

/** These rules need a second turn. They are named here to keep the rules themselves out of the page. */
const ACROSS_TURNS = ['cache-miss', 'changed-history', 'failed-call', 'hung-up'];

/** Errors of the server that no change to the request can cure. */
const SET_UP_KINDS = [
  ...['unreachable', 'no-answer', 'no-key', 'no-route', 'no-model', 'port-taken'],
  ...['model-load', 'bad-model-file', 'unknown-architecture'],
];

/** The request never reached the model, so there is only advice to give. */
export function isOfSetUp({ rule, kind }: Finding): boolean {
  return rule === 'server-error' && SET_UP_KINDS.includes(kind ?? '');
}

/** A fault that trials of the turn's own request can show again. */
export function isRepeatable(finding: Finding): boolean {
  return isFault(finding) && !ACROSS_TURNS.includes(finding.rule) && !isOfSetUp(finding);
}

/** A note is proven only at its token, which need not be known yet, since a proof recovers the tokens first. */
export function canProve(finding: Finding): boolean {
  return (
    isRepeatable(finding) || isProvable({ ...finding, token: finding.token ?? finding.range?.start ?? null })
  );
}
