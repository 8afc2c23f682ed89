/** A turn for which the proxy already did the template's work. Its calls come as text, so no trial is right without that. */
import type { AnalysedTurn } from '../../../turn/types';
import { agentRequestOf, requestOf, type TrialRequest } from '../../trials/request';

export function isTakenOver({ guard, original }: AnalysedTurn): boolean {
  return guard !== null && (original?.hooks ?? []).some(({ hook }) => hook.startsWith('write-'));
}

export function requestUnderFix(turn: AnalysedTurn): TrialRequest {
  const sent = requestOf(turn);
  if (!isTakenOver(turn)) return sent;
  const { path, body } = agentRequestOf(turn);
  const rules = ['unparsed-call', 'call-in-reasoning'];
  return { ...sent, path, body, hooks: [{ hook: 'guard', rules }, ...(turn.original?.hooks ?? [])] };
}
