import type { AnalysisOptions } from '../turn/options';
import { isProvable } from '../turn/summary';
import type { AnalysedTurn, Finding } from '../turn/types';
import { errorMessage } from '../base/failure';
import { quote } from '../base/quote';
import { group } from './group';
import { RULES } from './registry';
import type { Report, Rule, RuleContext } from './rule';

const MAX_PER_RULE_AND_SEVERITY = 100;

/** Inside a gap of several tokens, nothing says which one holds the text. */
function tokenAt({ tokens }: AnalysedTurn, offset: number): number | null {
  const index = tokens.indexAt(offset);
  return index !== null && (tokens.at(index).gap?.count ?? 1) === 1 ? index : null;
}

function complete(rule: Rule, report: Report, turn: AnalysedTurn): Finding {
  const range = report.range ?? null;
  const call = report.call ?? null;
  const token = report.token ?? (range && tokenAt(turn, range.start));
  return {
    id: `${rule.id}@${token ?? ''}:${call ?? ''}:${report.argument ?? ''}`,
    rule: rule.id,
    cause: 'unknown',
    evidence: [],
    tool: call === null ? null : (turn.calls[call]?.name ?? null),
    argument: null,
    emitted: null,
    meant: null,
    ...report,
    token,
    range,
    call,
    under: null,
    proven: false,
  };
}

/** A finding takes the cause that the latest experiment on its token has settled. */
export function withProof(finding: Finding, { experiments }: AnalysedTurn): Finding {
  const proof = experiments.findLast(
    ({ kind, findingToken }) => kind === 'proof' && findingToken === finding.token,
  );
  if (proof?.cause === undefined || proof.cause === 'unknown' || !isProvable(finding)) return finding;
  // The clause after the dot gave the cause that the probabilities suggested, which the proof may overturn.
  const overturned = finding.cause !== 'unknown' && finding.cause !== proof.cause;
  const message = overturned
    ? (finding.message.split(' · ')[0] ?? '')
    : finding.message.replace(
        /, (?:probably by the grammar|by the grammar or a penalty)/,
        ` by the ${proof.cause}`,
      );
  return {
    ...finding,
    cause: proof.cause,
    proven: true,
    message,
    evidence: [proof.summary, ...finding.evidence],
  };
}

/** A rule that fails costs only its own findings, and the turn must not pass for clean. */
function* reportsOf(rule: Rule, context: RuleContext): Generator<Report> {
  try {
    yield* rule.check(context);
  } catch (error) {
    yield {
      severity: 'warning',
      message: `This rule failed, so it may have missed a fault: ${quote(errorMessage(error), 200)}`,
    };
  }
}

function collect(context: RuleContext, disabled: readonly string[]): Finding[] {
  const findings = new Map<string, Finding>();
  for (const rule of RULES) {
    if (disabled.includes(rule.id)) continue;
    const counts = { error: 0, warning: 0, note: 0 };
    for (const report of reportsOf(rule, context)) {
      if (++counts[report.severity] > MAX_PER_RULE_AND_SEVERITY) {
        if (report.severity === 'note') continue;
        break;
      }
      const finding = withProof(complete(rule, report, context.turn), context.turn);
      while (findings.has(finding.id)) finding.id += '+';
      findings.set(finding.id, finding);
    }
  }
  return [...findings.values()];
}

export function runRules(
  context: RuleContext,
  { disabledRules = [], dismissed = [] }: AnalysisOptions,
): Finding[] {
  const findings = collect(context, disabledRules);
  const isDismissed = (finding: Finding): boolean =>
    dismissed.some(
      ({ rule, tool = finding.tool, argument = finding.argument }) =>
        rule === finding.rule && tool === finding.tool && argument === finding.argument,
    );
  const grouped = group(findings);
  // What was said of the same value goes with a dismissed headline. Other consequences stand on their own.
  const gone = new Map(grouped.filter(isDismissed).map((finding) => [finding.id, finding]));
  if (gone.size === 0) return grouped;
  for (const finding of grouped) {
    const headline = gone.get(finding.under ?? '');
    if (
      headline &&
      (finding.rule === 'grammar-override' ||
        (finding.argument !== null && finding.argument === headline.argument))
    )
      gone.set(finding.id, finding);
  }
  return group(findings.filter(({ id }) => !gone.has(id)));
}
