import type { AnalysedTurn, Finding } from '../turn/types';
import type { ExportedFinding } from '../trace/export-records';
import { pieceLabel } from '../trace/piece';
import type { ExportOptions } from './export-request';
import { withoutQuotations } from './omission/no-conversation';
import { applyCuts } from './omission/omission';
import type { Redactor } from './redaction/redactor';

/** The turn's findings, placed in its redacted text, each saying whether the rules still find it there. */
export function exportFindings(
  original: AnalysedTurn,
  redacted: AnalysedTurn,
  redactor: Redactor,
  { conversation, omission }: ExportOptions,
): ExportedFinding[] {
  // Only what stands between backticks is outside text.
  const sentence = (text: string): string =>
    redactor.sentence(text.replace(/`[^`]*`/g, (quoted) => omission.withoutEchoes(quoted)));
  const value = (text: string | null): string | undefined =>
    optional(text === null ? null : applyCuts(text, omission.cutsIn(text)));
  const optional = (text: string | null): string | undefined =>
    text === null ? undefined : redactor.output([text]).join('');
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
    // Its sentences can quote the conversation, or single tokens of a secret, which no search would recognise.
    const inSecret =
      finding.token !== null &&
      token?.piece !== null &&
      token?.id === null &&
      pieceLabel(token.piece) !== pieceLabel(original.tokens.at(finding.token).piece ?? '');
    const trusted = conversation && !inSecret;
    const said = trusted ? finding : { evidence: found?.evidence ?? [], meant: found?.meant ?? null };
    const remains = (quoted: string): boolean => redacted.text.includes(quoted.replace(/^…|…$/g, ''));
    const message = trusted
      ? sentence(finding.message)
      : (found?.message ?? withoutQuotations(sentence(finding.message), remains));
    const emitted = conversation || found || finding.range ? finding.emitted : null;
    return {
      rule: finding.rule,
      severity: finding.severity,
      cause: finding.cause,
      proven: finding.proven,
      message,
      evidence: said.evidence.map(sentence),
      token: finding.token ?? undefined,
      range: range ? { start: range.start, end: range.end } : undefined,
      call: finding.call ?? undefined,
      tool: optional(finding.tool),
      argument: optional(finding.argument),
      emitted: inSecret ? (found?.emitted ?? undefined) : value(emitted),
      meant: value(said.meant),
      stray: found?.stray,
      under: positions.get(finding.under ?? ''),
      recomputable: Boolean(found?.id),
    };
  });
}
