import type { TextRange } from '../dialects/types';
import { ruleById } from '../rules/registry';
import type { ExportedFinding } from '../trace/export-records';
import { pieceLabel } from '../trace/piece';
import type { AnalysedTurn, Finding } from '../turn/types';
import { applyCuts, LEFT_OUT } from './allowed/markup';
import type { Exporting } from './filter';
import type { Cut } from './redaction/cuts';

/** Moves a range of the turn's text into the report's. Nothing where that text is laid out anew, from the client's message. */
function rangeMover(
  original: string,
  exported: string,
  { filter, redactor }: Exporting,
): ((range: TextRange) => TextRange) | undefined {
  const cuts = redactor.cuts(original, false, [...filter.reply.cuts, ...redactor.cutOff(original)]);
  const standIn = ({ secret, placeholder }: Cut): string =>
    (secret ? redactor.replacements.get(secret.text)?.placeholder : placeholder) ?? '';
  if (applyCuts(original, cuts, standIn) !== exported) return undefined;
  const moved = (offset: number, isEnd: boolean): number =>
    cuts.reduce((at, cut) => {
      if (cut.start >= offset) return at;
      const isWithin = cut.end > offset;
      return at - (Math.min(cut.end, offset) - cut.start) + (isWithin && !isEnd ? 0 : standIn(cut).length);
    }, offset);
  return ({ start, end }) => ({ start: moved(start, false), end: moved(end, true) });
}

/** The turn's findings, placed in the report's text, each saying whether the rules still find it there. */
export function exportFindings(
  original: AnalysedTurn,
  exported: AnalysedTurn,
  exporting: Exporting,
): ExportedFinding[] {
  const { filter } = exporting;
  const move = rangeMover(original.text, exported.text, exporting);
  const value = (text: string | null): string | undefined => {
    const kept = text === null ? undefined : filter.value(text);
    return kept?.trim() === '…' && text !== kept ? undefined : kept;
  };
  const unused = new Set(exported.findings);
  const positions = new Map(original.findings.map(({ id }, at) => [id, at]));

  function again({ rule, call, token }: Finding, argument: string | null): Finding | undefined {
    const found = [...unused].find(
      (other) =>
        other.rule === rule && other.call === call && other.token === token && other.argument === argument,
    );
    if (found) unused.delete(found);
    return found;
  }

  function placeOf({ token, call }: Finding): TextRange | undefined {
    const isKnown = token !== null && token < exported.tokens.count;
    return isKnown ? exported.tokens.at(token) : exported.calls[call ?? -1]?.nameRange;
  }

  /** Its sentences quote single tokens of a secret, which no search would recognise. */
  function isInSecret({ token }: Finding): boolean {
    if (token === null || token >= exported.tokens.count) return false;
    const { id, piece } = exported.tokens.at(token);
    return (
      id === null && piece !== null && pieceLabel(piece) !== pieceLabel(original.tokens.at(token).piece ?? '')
    );
  }

  return original.findings.map((finding): ExportedFinding => {
    const argument = finding.argument === null ? null : filter.argument(finding.argument);
    const found = again(finding, argument);
    const title = ruleById(finding.rule)?.title ?? 'A fault';
    // So a rule's new words need not be in the vocabulary, as long as the report shows its fault.
    for (const sentence of found ? [found.message, ...found.evidence] : []) filter.trust(sentence);
    const said =
      filter.isWhole && isInSecret(finding)
        ? (found ?? { message: title, evidence: [], emitted: null, meant: null, stray: undefined })
        : finding;
    const message = filter.sentence(said.message);
    const range = found ? found.range : finding.range && (move?.(finding.range) ?? placeOf(finding));
    return {
      rule: ruleById(finding.rule)?.id ?? filter.code(finding.rule),
      kind: finding.kind === null ? undefined : filter.code(finding.kind),
      severity: finding.severity,
      cause: finding.cause,
      proven: finding.proven,
      message: message.startsWith(LEFT_OUT) ? title : message,
      evidence: said.evidence.map(filter.sentence).filter((line) => line !== LEFT_OUT),
      token: finding.token ?? undefined,
      range: range ? { start: range.start, end: range.end } : undefined,
      call: finding.call ?? undefined,
      tool: finding.tool === null ? undefined : filter.tool(finding.tool),
      argument: argument ?? undefined,
      emitted: value(said.emitted),
      meant: value(said.meant),
      stray: found?.stray,
      under: positions.get(finding.under ?? ''),
      recomputable: found?.cause === finding.cause,
    };
  });
}
