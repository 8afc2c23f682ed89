/** Lists a transcript's turns for the side bar and the status bar, sending only what has changed. */
import type { TurnSource, TurnSummary } from '../../turn/types';
import type { FromWorker, Headline, TurnRow } from './protocol';

type Listed = Pick<TurnSource, 'turnCount' | 'summary'> & { fileOf(index: number): string };

function toRow(file: string, summary: TurnSummary | null): TurnRow {
  if (summary === null) return { file, summary };
  const { findings, ...rest } = summary;
  const headlines = findings
    .filter((finding) => finding.under === null && finding.severity !== 'note')
    .map(({ id, rule, severity, cause, proven, message, token }): Headline => ({
      id,
      rule,
      severity,
      cause,
      proven,
      message,
      token,
    }));
  return { file, summary: { ...rest, headlines } };
}

export class TurnList {
  private sent: { file: string; summary: TurnSummary | null }[] | null = null;

  constructor(private readonly source: Listed) {}

  /** `null` when there is nothing new. The first call always has news, even of no turns. */
  changes(): FromWorker | null {
    const before = this.sent;
    const changed: [number, TurnRow][] = [];
    this.sent = Array.from({ length: this.source.turnCount }, (_, index) => {
      const file = this.source.fileOf(index);
      const old = before?.[index];
      const sameFile = old?.file === file;
      // A growing turn keeps its last summary until the next is ready, so that its row does not blink.
      const summary = this.source.summary(index) ?? (sameFile ? old.summary : null);
      if (!sameFile || old.summary !== summary) changed.push([index, toRow(file, summary)]);
      return { file, summary };
    });
    if (changed.length === 0 && before?.length === this.sent.length) return null;
    return { type: 'turns', count: this.sent.length, changed };
  }
}
