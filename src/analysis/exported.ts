/** A report keeps its findings, since redaction can take away what the rules would need to find them again. */
import { withProof } from '../rules/run';
import { quote } from '../base/quote';
import type { FindingsRecord } from '../trace/export-records';
import type { AnalysedTurn, Finding, Note } from '../turn/types';

const LOST = 'As exported: redaction has made this impossible to recompute.';

export function exportedFindings({ list }: FindingsRecord, turn: AnalysedTurn): Finding[] {
  const { tokens, text, calls } = turn;
  const idOf = (at: number): string => `${list[at]?.rule ?? ''}@exported:${at}`;
  const below = (value: number | undefined, limit: number): number | null =>
    value !== undefined && value < limit ? value : null;
  const findings = list.map(({ recomputable, under, range, ...finding }, at): Finding => ({
    ...finding,
    id: idOf(at),
    evidence: recomputable ? finding.evidence : [...finding.evidence, LOST],
    token: below(finding.token, tokens.count),
    call: below(finding.call, calls.length),
    range: range && range.start <= range.end && range.end <= text.length ? range : null,
    tool: finding.tool ?? null,
    argument: finding.argument ?? null,
    emitted: finding.emitted ?? null,
    meant: finding.meant ?? null,
    under: under !== undefined && under < at ? idOf(under) : null,
  }));
  // Whoever gets the report may prove a finding on a server of their own.
  return findings.map((finding) => (finding.proven ? finding : withProof(finding, turn)));
}

export function exportedNotes({ list }: FindingsRecord): Note[] {
  const lost = list
    .filter(({ recomputable }) => !recomputable)
    .map(({ rule, token }) => quote(rule) + (token === undefined ? '' : ` at token ${token}`));
  const named = `${lost.slice(0, 10).join(', ')}${lost.length > 10 ? ' and more' : ''}`;
  return lost.length === 0
    ? []
    : [
        {
          code: 'not-recomputable',
          message: `Redaction has made these findings impossible to recompute, so they are shown as exported: ${named}.`,
        },
      ];
}
