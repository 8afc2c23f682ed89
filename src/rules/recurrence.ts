/** How often the same stray start comes back, over a conversation or a capture. */
import type { Finding } from '../turn/types';
import { plural, quote } from '../base/quote';

/** From this many calls on, chance is no explanation. */
const HABIT = 3;

/** Counts calls, and those among them that have each stray start. */
export class Tally {
  calls = 0;
  private readonly strays = new Map<string, number>();

  static ofTurn(calls: number, findings: readonly Finding[]): Tally {
    const byCall = new Map<number | null, string[]>();
    for (const { call, stray } of findings)
      if (stray !== undefined) byCall.set(call, [...(byCall.get(call) ?? []), stray]);
    const tally = new Tally();
    for (const strays of byCall.values()) tally.addCall(strays);
    tally.calls = calls;
    return tally;
  }

  addCall(strays: readonly string[]): void {
    this.calls++;
    for (const stray of new Set(strays)) this.strays.set(stray, this.count(stray) + 1);
  }

  add(other: Tally, sign: 1 | -1 = 1): void {
    this.calls += sign * other.calls;
    for (const [stray, count] of other.strays) this.strays.set(stray, this.count(stray) + sign * count);
  }

  count(stray: string): number {
    return this.strays.get(stray) ?? 0;
  }

  /** Such as ` (7 of 9 calls in this capture)`; empty for a stray that came once. */
  phrase(stray: string, scope: string): string {
    const count = this.count(stray);
    return count < 2 ? '' : ` (${count.toLocaleString('en-US')} of ${plural(this.calls, 'call')} ${scope})`;
  }
}

export function strayClause(stray: string): string {
  return `starts with a stray ${quote(stray)}`;
}

/** The findings with a wider count in place of their own. Gives the same array where nothing recurs. */
export function withRecurrence(
  findings: readonly Finding[],
  tally: Tally,
  scope: string,
): readonly Finding[] {
  if (!findings.some(({ stray }) => stray !== undefined && tally.count(stray) > 1)) return findings;
  return findings.map((finding) => {
    const { stray, message } = finding;
    if (stray === undefined || tally.count(stray) < 2) return finding;
    const end = message.indexOf(strayClause(stray)) + strayClause(stray).length;
    const cause = message.slice(end).replace(/^ \([^)]*\)/, '');
    return {
      ...finding,
      severity: tally.count(stray) >= HABIT && finding.under === null ? 'error' : finding.severity,
      message: message.slice(0, end) + tally.phrase(stray, scope) + cause,
    };
  });
}
