import { isOfDelivery } from '../../../rules/mends';
import type { AnalysedTurn } from '../../../turn/types';

/** A fix already does the template's work. Its calls come as text, and the guard delivers them. */
export function isTakenOver({ guard, original, findings }: AnalysedTurn): boolean {
  const hasFix = original?.hooks?.some(({ hook }) => hook === 'one-call' || hook.startsWith('write-'));
  return guard !== null && hasFix === true && findings.some(isOfDelivery);
}
