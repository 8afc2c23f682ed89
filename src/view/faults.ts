import { isProvable } from '../turn/summary';
import type { Finding, Spot } from './model';

export function isHeadlineFault({ under, severity }: Finding): boolean {
  return under === null && severity !== 'note';
}

export function spotOf({ token, range }: Finding): Spot | null {
  return token === null && range === null ? null : { token, offset: range?.start ?? null };
}

/** Its token need not be known yet, since a proof recovers the tokens first. */
export function canProve(finding: Finding): boolean {
  return isProvable({ ...finding, token: finding.token ?? finding.range?.start ?? null });
}
