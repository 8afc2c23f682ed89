import type { Call, Span } from '../dialects/types';
import type { Evidence } from './evidence';
import type { Outcome } from './types';

/** How the turn ended for the client; `null` while it is live. */
export function outcomeOf(
  { end, reply, status, garbage }: Evidence,
  text: string,
  spans: readonly Span[],
  calls: readonly Call[],
): Outcome | null {
  if (end === null) return null;
  const { finishReason, content, calls: delivered } = reply.message;
  const isLost = end.reason === 'server-lost' || end.reason === 'unreachable';
  if (isLost || reply.errors.length > 0 || (status ?? 0) >= 400 || (garbage.length > 0 && !reply.started))
    return 'failed';
  const neverFinished = finishReason === null && (end.reason !== 'complete' || reply.streamed);
  if (neverFinished || finishReason === 'length') return 'cut';
  if (reply.started && !reply.raw)
    return delivered.length > 0 ? 'called' : content.trim() ? 'answered' : 'empty';
  // No server has parsed the text, so the client would get what the model wrote.
  if (calls.at(-1)?.closed === false) return 'cut';
  if (calls.some(({ inReasoning }) => !inReasoning)) return 'called';
  const hasAnswer = spans.some(
    ({ kind, start, end }) => kind === 'content' && text.slice(start, end).trim() !== '',
  );
  return hasAnswer ? 'answered' : 'empty';
}
