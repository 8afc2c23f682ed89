import type { AnalysedTurn, Finding } from '../analysis/types';
import type { ExportedFinding } from '../trace/export-records';
import type { Redactor } from './redaction/redactor';

/** The turn's findings, placed in its redacted text, each saying whether the rules still find it there. */
export function exportFindings(
  original: AnalysedTurn,
  redacted: AnalysedTurn,
  redactor: Redactor,
  conversation: boolean,
): ExportedFinding[] {
  const { sentence, text } = redactor;
  const optional = (value: string | null): string | undefined => (value === null ? undefined : text(value));
  const unused = new Set(redacted.findings);
  const positions = new Map(original.findings.map(({ id }, at) => [id, at]));

  function again({ rule, call, argument, token, cause }: Finding): Finding | undefined {
    const found = [...unused].find(
      (other) =>
        other.rule === rule &&
        other.call === call &&
        other.token === token &&
        other.argument === (optional(argument) ?? null),
    );
    if (found) unused.delete(found);
    return found && (found.cause === cause ? found : { ...found, id: '' });
  }

  return original.findings.map((finding): ExportedFinding => {
    const found = again(finding);
    const token =
      finding.token !== null && finding.token < redacted.tokens.count
        ? redacted.tokens.at(finding.token)
        : null;
    const range = found ? found.range : (token ?? redacted.calls[finding.call ?? -1]?.nameRange);
    // Evidence can quote the conversation.
    const said = conversation ? finding : { evidence: found?.evidence ?? [], meant: found?.meant ?? null };
    return {
      rule: finding.rule,
      severity: finding.severity,
      cause: finding.cause,
      proven: finding.proven,
      message: sentence(finding.message),
      evidence: said.evidence.map(sentence),
      token: finding.token ?? undefined,
      range: range ? { start: range.start, end: range.end } : undefined,
      call: finding.call ?? undefined,
      tool: optional(finding.tool),
      argument: optional(finding.argument),
      emitted: optional(finding.emitted),
      meant: optional(said.meant),
      stray: found?.stray,
      under: positions.get(finding.under ?? ''),
      recomputable: Boolean(found?.id),
    };
  });
}
