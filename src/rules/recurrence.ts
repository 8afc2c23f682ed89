/** How often the same stray start comes back, over a conversation or a capture. */
import type { Finding, MessageParts } from '../turn/types';
import { messageOf } from './wording';

/** From this many calls on, chance is no explanation. */
const HABIT = 3;

/** Counts calls, and those among them that have each stray start. */
export class StrayCounts {
  calls = 0;
  private readonly strays = new Map<string, number>();

  static ofTurn(calls: number, findings: readonly Finding[]): StrayCounts {
    const byCall = new Map<number | null, string[]>();
    for (const { call, stray } of findings)
      if (stray !== undefined) byCall.set(call, [...(byCall.get(call) ?? []), stray]);
    const tally = new StrayCounts();
    for (const strays of byCall.values()) tally.addCall(strays);
    tally.calls = calls;
    return tally;
  }

  addCall(strays: readonly string[]): void {
    this.calls++;
    for (const stray of new Set(strays)) this.strays.set(stray, this.count(stray) + 1);
  }

  add(other: StrayCounts, sign: 1 | -1 = 1): void {
    this.calls += sign * other.calls;
    for (const [stray, count] of other.strays) this.strays.set(stray, this.count(stray) + sign * count);
  }

  count(stray: string): number {
    return this.strays.get(stray) ?? 0;
  }
}

/** The findings with a wider count in place of their own. Gives the same array where nothing recurs. */
export function withRecurrence(
  findings: readonly Finding[],
  tally: StrayCounts,
  scope: 'in this capture' | 'read so far',
): readonly Finding[] {
  if (!findings.some(({ stray }) => stray !== undefined && tally.count(stray) > 1)) return findings;
  return findings.map((finding) => {
    const count = finding.stray === undefined ? 0 : tally.count(finding.stray);
    if (count < 2) return finding;
    const severity = count >= HABIT && finding.under === null ? 'error' : finding.severity;
    if (finding.parts === null) return { ...finding, severity };
    const parts: MessageParts = { ...finding.parts, recurrence: { count, calls: tally.calls, scope } };
    const message = messageOf(parts, finding.proven ? finding.cause : undefined);
    return { ...finding, severity, parts, message };
  });
}
