import type { AnalysedTurn, Finding, Outcome, TurnSummary } from './types';
import { shorten } from '../base/quote';

const TITLE_LENGTH = 60;

function title({ calls, spans, text, end, outcome }: AnalysedTurn): string {
  if (end !== null && outcome === null) return 'Server log';
  const names = [...new Set(calls.map((call) => call.name).filter(Boolean))];
  const prose =
    spans.find((span) => span.kind === 'content') ?? spans.find((span) => span.kind === 'reasoning');
  const words =
    names.join(', ') ||
    (prose ? text.slice(prose.start, Math.min(prose.end, prose.start + 4 * TITLE_LENGTH)) : '');
  const line = words.replace(/\s+/g, ' ').trim();
  return shorten(line, TITLE_LENGTH) || 'No output';
}

/** A reply that the guard holds has ended, but its turn has not. */
export function isLive({ end, guard }: Pick<AnalysedTurn, 'end' | 'guard'>): boolean {
  return end === null || guard?.outcome === null;
}

export function summarise(turn: AnalysedTurn): TurnSummary {
  const summary = {
    title: title(turn),
    started: turn.header?.started ?? null,
    tokenCount: turn.tokens.count,
    tokensPerSecond: turn.tokensPerSecond,
    live: isLive(turn),
    outcome: turn.outcome,
    findings: turn.findings,
  };
  // A slice of a string keeps the whole alive, and summaries outlive their turns.
  return structuredClone(summary);
}

/** An error or a warning. */
export function isFault(finding: Pick<Finding, 'severity'>): boolean {
  return finding.severity !== 'note';
}

/** A fault that the guard did not keep from the agent. */
export function reachedAgent(finding: Pick<Finding, 'severity' | 'mended'>): boolean {
  return isFault(finding) && !finding.mended;
}

/** The model wrote the fault at a known token, so asking the server again can show why. */
export function isProvable(finding: Finding): boolean {
  return (
    finding.token !== null && !['parser', 'client', 'template'].includes(finding.cause) && !finding.unprovable
  );
}

/** For a turn that did not come to a call or an answer. Such a turn never shows as clean. */
export const BAD_OUTCOMES: Partial<Record<Outcome, string>> = {
  empty: 'no answer and no call',
  cut: 'cut off',
  failed: 'failed',
};
