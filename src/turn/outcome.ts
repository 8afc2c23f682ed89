import type { Call, Span } from '../dialects/types';
import { isUnparsed } from './calls';
import type { Evidence } from './evidence';
import type { Outcome, TurnFailure } from './types';

export function failureOf({ end, reply, status, garbage }: Evidence): TurnFailure | null {
  if (end === null) return null;
  const isLost = end.reason === 'server-lost' || end.reason === 'unreachable';
  const failed =
    isLost || reply.errors.length > 0 || (status ?? 0) >= 400 || (garbage.length > 0 && !reply.started);
  const words = reply.errors[0] ?? garbage[0]?.replaceAll('`', '') ?? end.message ?? '';
  return failed ? { status, words } : null;
}

/** How the turn ended for the client; `null` while it is live, and for the summary of a log. */
export function outcomeOf(
  evidence: Evidence,
  text: string,
  spans: readonly Span[],
  calls: readonly Call[],
): Outcome | null {
  const { end, reply } = evidence;
  if (end === null || evidence.logSummary !== null) return null;
  if (failureOf(evidence) !== null) return 'failed';
  const { finishReason, content, calls: delivered } = reply.message;
  const neverFinished = finishReason === null && (end.reason !== 'complete' || reply.streamed);
  if (neverFinished || finishReason === 'length') return 'cut';
  if (reply.started && !isUnparsed(evidence, calls))
    return delivered.length > 0 ? 'called' : content.trim() ? 'answered' : 'empty';
  // No server has parsed the text, so the client would get what the model wrote.
  if (calls.at(-1)?.closed === false) return 'cut';
  if (calls.some(({ inReasoning }) => !inReasoning)) return 'called';
  const hasAnswer = spans.some(
    ({ kind, start, end }) => kind === 'content' && text.slice(start, end).trim() !== '',
  );
  return hasAnswer ? 'answered' : 'empty';
}
