/** What the agent got of a turn that the guard changed. */
import type { ClientCall } from '../apis/message';
import { parseJson } from '../base/json';
import { receivedCall } from '../dialects/locate';
import type { Call } from '../dialects/types';
import type { AnalysedTurn } from './types';

/** For each call that the model first wrote, its place among those that the guard delivered; `null` if it is not there as written. */
export function placesAmong(delivered: readonly ClientCall[], written: readonly Call[]): (number | null)[] {
  const left = delivered.map(({ name, arguments: text }): string | null =>
    JSON.stringify([name, parseJson(text)]),
  );
  return written.map(({ name, arguments: values }) => {
    const place = left.indexOf(JSON.stringify([name, values]));
    if (place === -1) return null;
    left[place] = null;
    return place;
  });
}

/** The turn as the agent got it: after a mend, with the mended reply and without the faults that it lacks. */
export function asDelivered(
  turn: AnalysedTurn,
): Pick<AnalysedTurn, 'message' | 'calls' | 'outcome' | 'findings'> {
  const message = turn.guard?.outcome === 'mended' ? turn.guard.delivered : null;
  if (message === null) return turn;
  return {
    message,
    calls: message.calls.map(receivedCall),
    outcome: message.calls.length > 0 ? 'called' : message.content.trim() ? 'answered' : 'empty',
    findings: turn.findings.filter(({ mended }) => !mended),
  };
}
