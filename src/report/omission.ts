/** Leaving the conversation out also takes the reply's prose, which retells it, unless the fault lies there. */
import { isFault } from '../turn/summary';
import type { AnalysedTurn } from '../turn/types';
import type { Cut } from './redaction/redactor';

const LEFT_OUT = '(left out)';

export function withoutQuotations(sentence: string, stays: (quoted: string) => boolean): string {
  return sentence.replace(/`([^`]*)`/g, (whole, quoted: string) => (stays(quoted) ? whole : LEFT_OUT));
}

export class Omission {
  /** Of spans and deltas alike. */
  readonly kinds: readonly string[];
  readonly cuts: Cut[];

  constructor({ spans, findings, calls, message, text }: AnalysedTurn, active: boolean, raw: boolean) {
    const faults = findings.filter(({ rule }) => rule !== 'server-error').filter(isFault);
    const unparsed = message !== null && calls.length > message.calls.length && !raw;
    const holdsFault = (kind: string): boolean =>
      spans.some(
        (span) =>
          span.kind === kind &&
          faults.some(({ range }) => range && range.start < span.end && range.end > span.start),
      );
    const needed = { reasoning: calls.some((call) => call.inReasoning), content: unparsed };
    this.kinds = (['reasoning', 'content'] as const).filter(
      (kind) => active && !needed[kind] && !holdsFault(kind),
    );
    this.cuts = spans
      .filter(({ kind, start, end }) => this.kinds.includes(kind) && text.slice(start, end).trim() !== '')
      .map(({ start, end }) => ({ start, end, secret: null, placeholder: LEFT_OUT }));
  }

  pieces(texts: readonly string[]): string[] {
    return texts.map((_, at) => (at === 0 ? LEFT_OUT : ''));
  }
}
