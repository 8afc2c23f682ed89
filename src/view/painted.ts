import type { AnalysedTurn, Finding } from '../turn/types';

/** A server's failure stands at the last character only to have a place. That character is not at fault. */
export function withPaintedFindings(turn: AnalysedTurn): AnalysedTurn {
  const failures = new Set(turn.findings.filter(({ rule }) => rule === 'server-error').map(({ id }) => id));
  if (failures.size === 0) return turn;
  const marksTheEnd = ({ id, under, range }: Finding): boolean =>
    failures.has(under ?? id) && range?.end === turn.text.length;
  return { ...turn, findings: turn.findings.filter((finding) => !marksTheEnd(finding)) };
}
