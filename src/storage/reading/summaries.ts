import type { Run } from '../../analysis/run';
import type { Evidence } from '../../turn/evidence';
import { summarise } from '../../turn/summary';
import type { AnalysedTurn, Finding, TurnSummary } from '../../turn/types';
import { StrayCounts, withRecurrence } from '../../rules/recurrence';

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
  private readonly entries = new Map<string, { summary: TurnSummary; tally: StrayCounts; error?: unknown }>();
  private total = new StrayCounts();
  private readonly recurrences = new WeakMap<readonly Finding[], readonly Finding[]>();
  private readonly copies = new WeakMap<WithFindings, WithFindings>();

  constructor(readonly run: Run) {}

  has(key: string): boolean {
    return this.entries.has(key);
  }

  get(key: string): TurnSummary | undefined {
    return this.entries.get(key)?.summary;
  }

  /** `previous` is the key of the turn before it. */
  add(key: string, previous: string | undefined, turn: AnalysedTurn, evidence: Evidence): void {
    const summary = summarise(turn);
    const tally = StrayCounts.ofTurn(turn.calls.length, summary.findings);
    this.delete(key);
    this.entries.set(key, { summary, tally });
    this.total.add(tally);
    this.run.add(key, previous, turn, evidence);
  }

  addUnreadable(key: string, error: unknown): void {
    this.delete(key);
    this.entries.set(key, { summary: UNREADABLE, tally: new StrayCounts(), error });
  }

  errorOf(key: string): unknown {
    return this.entries.get(key)?.error;
  }

  delete(key: string): void {
    const entry = this.entries.get(key);
    if (entry) this.total.add(entry.tally, -1);
    if (this.entries.delete(key)) this.losses++;
    this.run.delete(key);
  }

  clear(): void {
    this.losses++;
    this.entries.clear();
    this.run.clear();
    this.total = new StrayCounts();
  }

  /** A turn or a summary whose findings know of the other turns. It waits for no turn that is still unread. */
  counted<T extends WithFindings>(key: string, subject: T, turnCount: number): T {
    const scope = this.entries.size < turnCount ? 'read so far' : 'in this capture';
    const recurring = turnCount < 2 ? subject.findings : this.recurring(subject.findings, scope);
    const findings = this.run.findings(key, recurring);
    if (findings === subject.findings) return subject;
    // Readers tell a change by identity, so an unchanged count gives the same object.
    const last = this.copies.get(subject) as T | undefined;
    if (last?.findings === findings) return last;
    const copy = { ...subject, findings };
    this.copies.set(subject, copy);
    return copy;
  }

  private recurring(own: readonly Finding[], scope: 'read so far' | 'in this capture'): readonly Finding[] {
    const findings = withRecurrence(own, this.total, scope);
    const last = this.recurrences.get(own);
    if (last?.every(({ message }, at) => message === findings[at]?.message)) return last;
    this.recurrences.set(own, findings);
    return findings;
  }
}
