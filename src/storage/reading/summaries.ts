import { summarise } from '../../turn/summary';
import type { AnalysedTurn, Finding, TurnSummary } from '../../turn/types';
import { Tally, withRecurrence } from '../../rules/recurrence';

const UNREADABLE: TurnSummary = {
  title: 'Cannot be read',
  started: null,
  tokenCount: 0,
  tokensPerSecond: null,
  live: false,
  outcome: 'failed',
  findings: [],
};

interface WithFindings {
  findings: readonly Finding[];
}

/** What is kept of each turn that has been analysed, and what those turns add up to. */
export class Summaries {
  /** Goes up whenever a turn loses its summary. */
  losses = 0;
  private readonly entries = new Map<string, { summary: TurnSummary; tally: Tally }>();
  private total = new Tally();
  private readonly copies = new WeakMap<WithFindings, WithFindings>();

  has(key: string): boolean {
    return this.entries.has(key);
  }

  get(key: string): TurnSummary | undefined {
    return this.entries.get(key)?.summary;
  }

  add(key: string, turn: AnalysedTurn): void {
    const summary = summarise(turn);
    const tally = Tally.ofTurn(turn.calls.length, summary.findings);
    this.delete(key);
    this.entries.set(key, { summary, tally });
    this.total.add(tally);
  }

  addUnreadable(key: string): void {
    this.delete(key);
    this.entries.set(key, { summary: UNREADABLE, tally: new Tally() });
  }

  delete(key: string): void {
    const entry = this.entries.get(key);
    if (entry) this.total.add(entry.tally, -1);
    if (this.entries.delete(key)) this.losses++;
  }

  clear(): void {
    this.losses++;
    this.entries.clear();
    this.total = new Tally();
  }

  /** A turn or a summary whose findings say how often they recur. It waits for no turn that is still unread. */
  counted<T extends WithFindings>(subject: T, turnCount: number): T {
    if (turnCount < 2) return subject;
    const scope = this.entries.size < turnCount ? 'read so far' : 'in this capture';
    const findings = withRecurrence(subject.findings, this.total, scope);
    if (findings === subject.findings) return subject;
    // Readers tell a change by identity, so an unchanged count gives the same object.
    const last = this.copies.get(subject) as T | undefined;
    if (last?.findings.every(({ message }, at) => message === findings[at]?.message)) return last;
    const copy = { ...subject, findings };
    this.copies.set(subject, copy);
    return copy;
  }
}
