/** Lists a transcript's turns for the side bar and the status bar, sending only what has changed. */
import type { TurnSummary } from '../../turn/types';
import type { FromWorker, Headline, TurnRow } from './protocol';
import type { TurnSource } from '../../view/turn-source';
import type { Transcript } from '../../storage/reading/transcript';

export type ListedTurns = TurnSource & Pick<Transcript, 'locate'>;

function toRow(place: Omit<TurnRow, 'summary'>, summary: TurnSummary | null): TurnRow {
  if (summary === null) return { ...place, summary };
  const { findings, ...rest } = summary;
  const headlines = findings
    .filter((finding) => finding.under === null && finding.severity !== 'note')
    .map(({ id, rule, severity, cause, proven, message, advice, token }): Headline => ({
      id,
      rule,
      severity,
      cause,
      proven,
      message,
      advice,
      token,
    }));
  return { ...place, summary: { ...rest, headlines } };
}

export class TurnList {
  private sent: { file: string; summary: TurnSummary | null }[] | null = null;

  constructor(private readonly source: ListedTurns) {}

  /** `null` when there is nothing new. The first call always has news, even of no turns. */
  changes(): FromWorker | null {
    const before = this.sent;
    const changed: [number, TurnRow][] = [];
    this.sent = Array.from({ length: this.source.turnCount }, (_, index) => {
      const { file, turn } = this.source.locate(index);
      const old = before?.[index];
      const sameFile = old?.file === file;
      // A growing turn keeps its last summary until the next is ready, so that its row does not blink.
      const summary = this.source.summary(index) ?? (sameFile ? old.summary : null);
      if (!sameFile || old.summary !== summary)
        changed.push([index, toRow({ id: this.source.idOf(index), file, turn }, summary)]);
      return { file, summary };
    });
    if (changed.length === 0 && before?.length === this.sent.length) return null;
    return { type: 'turns', count: this.sent.length, changed };
  }
}
