/** What the guard did with a turn. */
import type { ClientMessage } from '../apis/message';
import type { AttemptRecord, BreakpointRecord, GuardRecord, TraceRecord } from '../trace/records';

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
