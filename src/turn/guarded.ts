/** What the guard did with a turn. */
import type { ClientCall, ClientMessage } from '../apis/message';
import { parseJson } from '../base/json';
import { receivedCall } from '../dialects/locate';
import type { Call } from '../dialects/types';
import type { AttemptRecord, BreakpointRecord, GuardRecord, TraceRecord } from '../trace/records';
import type { AnalysedTurn } from './types';

export interface Guarded extends Pick<GuardRecord, 'how' | 'asked'> {
  /** `null` while the reply is held. */
  outcome: GuardRecord['outcome'] | null;
  attempts: readonly AttemptRecord[];
  /** Where the turn waits for a person now. */
  breakpoint: BreakpointRecord | null;
  /** What the agent got, where that is not the first reply. */
  delivered: ClientMessage | null;
}

type GuardStep = Extract<TraceRecord, { type: 'held' | 'attempt' | 'breakpoint' | 'guard' | 'end' }>;

const HELD: Guarded = { outcome: null, asked: false, attempts: [], breakpoint: null, delivered: null };
const NOTHING: ClientMessage = { reasoning: '', content: '', calls: [], finishReason: null };

export function afterStep(guarded: Guarded | null, record: GuardStep): Guarded | null {
  const known = { ...(guarded ?? HELD), breakpoint: null };
  switch (record.type) {
    case 'held':
      return known;
    case 'attempt':
      return { ...known, attempts: [...known.attempts, record] };
    case 'breakpoint':
      return { ...known, breakpoint: record };
    case 'guard': {
      const { outcome, how, asked, delivered = null } = record;
      return { ...known, outcome, how, asked, delivered };
    }
    case 'end':
      // The proxy was killed while it held the reply.
      return guarded?.outcome === null ? { ...known, outcome: 'unmended', delivered: NOTHING } : guarded;
  }
}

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
