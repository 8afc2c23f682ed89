/** Leaving the conversation out also takes the reply's prose, which retells it, unless the fault lies there. */
import { isFault } from '../../turn/summary';
import type { AnalysedTurn } from '../../turn/types';
import { cutAt, LEFT_OUT, NOTHING_OMITTED, type Omission } from './omission';

export function withoutQuotations(sentence: string, stays: (quoted: string) => boolean): string {
  return sentence.replace(/`([^`]*)`/g, (whole, quoted: string) => (stays(quoted) ? whole : LEFT_OUT));
}

/** `raw`: no server has parsed the reply. */
export function noConversation(
  { spans, findings, calls, message, text }: AnalysedTurn,
  raw: boolean,
): Omission {
  const faults = findings.filter(({ rule }) => rule !== 'server-error').filter(isFault);
  const unparsed = message !== null && calls.length > message.calls.length && !raw;
  const holdsFault = (kind: string): boolean =>
    spans.some(
      (span) =>
        span.kind === kind &&
        faults.some(({ range }) => range && range.start < span.end && range.end > span.start),
    );
  const needed = { reasoning: calls.some((call) => call.inReasoning), content: unparsed };
  const kinds: string[] = (['reasoning', 'content'] as const).filter(
    (kind) => !needed[kind] && !holdsFault(kind),
  );
  return {
    ...NOTHING_OMITTED,
    cuts: spans
      .filter(({ kind, start, end }) => kinds.includes(kind) && text.slice(start, end).trim() !== '')
      .map((span) => cutAt(span)),
    prompt: () => null,
    cutsIn: (part, kind) => (kinds.includes(kind ?? '') ? [cutAt({ start: 0, end: part.length })] : []),
  };
}
