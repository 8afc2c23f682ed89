import { isProvable } from '../analysis/summary';
import type { AnalysedTurn, Finding, Severity } from '../analysis/types';
import { anomalousPrefix } from './anomalous-prefix';
import { grammarOverride } from './grammar-override';
import { grammarViolation } from './grammar-violation';
import type { Report, Rule, RuleContext } from './rule';

/** Where two findings are one fault, the earlier rule gives the headline. */
export const RULES: readonly Rule[] = [anomalousPrefix, grammarViolation, grammarOverride];

const MAX_PER_RULE_AND_SEVERITY = 100;
const GRAVITY: Readonly<Record<Severity, number>> = { error: 0, warning: 1, note: 2 };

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
function withProof(finding: Finding, { experiments }: AnalysedTurn): Finding {
  const proof = experiments.findLast(
    ({ kind, findingToken }) => kind === 'proof' && findingToken === finding.token,
  );
  if (proof?.cause === undefined || proof.cause === 'unknown' || !isProvable(finding)) return finding;
  const settled = proof.cause === 'grammar' ? 'by the grammar' : `by the ${proof.cause}`;
  const message = finding.message.replace(
    /, (?:probably by the grammar|by the grammar or a penalty)/,
    ` ${settled}`,
  );
  return {
    ...finding,
    cause: proof.cause,
    proven: true,
    message,
    evidence: [proof.summary, ...finding.evidence],
  };
}

function collect(context: RuleContext): Finding[] {
  const findings = new Map<string, Finding>();
  for (const rule of RULES) {
    const counts = { error: 0, warning: 0, note: 0 };
    for (const report of rule.check(context)) {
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

function isPartOf(finding: Finding, headline: Finding): boolean {
  return finding.token !== null && finding.token === headline.token && finding.rule !== headline.rule;
}

/** One fault is one headline, with the other findings that it explains after it. */
function group(findings: Finding[]): Finding[] {
  const groups: [Finding, ...Finding[]][] = [];
  for (const finding of findings.sort((a, b) => GRAVITY[a.severity] - GRAVITY[b.severity])) {
    const home = groups.find(([headline]) => isPartOf(finding, headline));
    if (home) home.push({ ...finding, under: home[0].id });
    else groups.push([finding]);
  }
  return groups.flat();
}

export function runRules(context: RuleContext): Finding[] {
  return group(collect(context));
}
