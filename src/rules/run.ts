import type { AnalysisOptions } from '../turn/options';
import { isProvable } from '../turn/summary';
import type { AnalysedTurn, Finding } from '../turn/types';
import { errorMessage } from '../base/failure';
import { quote } from '../base/quote';
import { adviceOf } from './advice/advise';
import { group, isForcedToken } from './group';
import { isOfReply } from './mends';
import { ruleById, RULES } from './registry';
import type { DraftFinding, Rule, RuleContext } from './rule';
import { reportedTo } from './turn/reported';
import { evidenceLines, messageOf } from './wording';

const MAX_PER_RULE_AND_SEVERITY = 100;

/** Inside a gap of several tokens, nothing says which one holds the text. */
function tokenAt({ tokens }: AnalysedTurn, offset: number): number | null {
  const index = tokens.indexAt(offset);
  return index !== null && (tokens.at(index).gap?.count ?? 1) === 1 ? index : null;
}

/** A finding across turns has no place in a `turn`, and its advice fits the turn that is `setUp`. */
export function findingOf(rule: Rule, draft: DraftFinding, turn?: AnalysedTurn, setUp = turn): Finding {
  const { statement, recurrence, remark, cause = 'unknown', range = null, call = null, ...fields } = draft;
  const { evidence = [] } = draft;
  const pairs = evidence.filter((item) => typeof item !== 'string');
  const parts = { statement, recurrence, remark, ...(pairs.length > 0 && { pairs }) };
  const token = draft.token ?? (range && turn ? tokenAt(turn, range.start) : null);
  return {
    id: `${rule.id}@${token ?? ''}:${call ?? ''}:${draft.argument ?? ''}`,
    rule: rule.id,
    cause,
    tool: call === null ? null : (turn?.calls[call]?.name ?? null),
    argument: null,
    emitted: null,
    meant: null,
    ...fields,
    evidence: evidence.flatMap(evidenceLines),
    message: messageOf(parts),
    parts,
    advice: adviceOf(rule, { kind: draft.kind, cause }, setUp),
    unprovable: rule.unprovable,
    token,
    range,
    call,
    under: null,
    proven: false,
  };
}

/** A finding takes the cause that its latest proof has settled, and the fix that it tried in place of general advice. */
export function withProof(finding: Finding, turn: AnalysedTurn): Finding {
  const proof = turn.experiments.findLast(
    ({ kind, findingToken, findingId, unfinished }) =>
      kind === 'proof' &&
      !unfinished &&
      (findingId === finding.id || (findingToken === finding.token && isProvable(finding))),
  );
  const remedy = proof?.remedies?.find(({ fix }) => fix);
  const fixed = remedy && { fix: remedy.fix, advice: remedy.summary };
  if (proof?.cause === undefined || proof.cause === 'unknown')
    return fixed ? { ...finding, ...fixed } : finding;
  const { cause, summary } = proof;
  // The remark gave the cause that the probabilities suggested, which the proof may overturn.
  const overturned = finding.cause !== 'unknown' && finding.cause !== cause;
  const parts = finding.parts && overturned ? { ...finding.parts, remark: undefined } : finding.parts;
  const correction = overturned ? `a proof has since put it down to the ${cause}` : undefined;
  return {
    ...finding,
    cause,
    proven: true,
    parts,
    message: messageOf(parts ?? { statement: finding.message, remark: correction }, cause),
    advice: adviceOf(ruleById(finding.rule), { kind: finding.kind, cause }, turn),
    evidence: [summary, ...finding.evidence],
    ...fixed,
  };
}

/** A rule that fails costs only its own findings, and the turn must not pass for clean. */
function* draftsOf(rule: Rule, context: RuleContext): Generator<DraftFinding> {
  try {
    yield* rule.check?.(context) ?? [];
    yield* reportedTo(rule.id, context);
  } catch (error) {
    yield {
      severity: 'warning',
      kind: 'rule-failed',
      statement: `This rule failed, so it may have missed a fault: ${quote(errorMessage(error), 200)}`,
    };
  }
}

/** What the rules find, before proofs, dismissals and grouping. */
export function collectFindings(context: RuleContext, rules: readonly Rule[]): Finding[] {
  const findings = new Map<string, Finding>();
  for (const rule of rules) {
    const counts = { error: 0, warning: 0, note: 0 };
    for (const draft of draftsOf(rule, context)) {
      if (++counts[draft.severity] > MAX_PER_RULE_AND_SEVERITY) {
        if (draft.severity === 'note') continue;
        break;
      }
      const finding = findingOf(rule, draft, context.turn);
      while (findings.has(finding.id)) finding.id += '+';
      findings.set(finding.id, finding);
    }
  }
  return [...findings.values()];
}

export function runRules(context: RuleContext, options: AnalysisOptions): Finding[] {
  const enabled = RULES.filter(({ id }) => !options.disabledRules?.includes(id));
  const findings = collectFindings(context, enabled).map((finding) => withProof(finding, context.turn));
  const isMended = context.turn.guard?.outcome === 'mended';
  for (const finding of findings) if (isMended && isOfReply(finding)) finding.mended = true;
  return groupShown(findings, options);
}

/** Groups the findings that the user has not hidden. */
export function groupShown(
  all: readonly Finding[],
  { disabledRules = [], dismissed = [] }: AnalysisOptions,
): Finding[] {
  const findings = all.filter(({ rule }) => !disabledRules.includes(rule));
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
    const sameValue = finding.argument !== null && finding.argument === headline?.argument;
    if (headline && (sameValue || isForcedToken(finding))) gone.set(finding.id, finding);
  }
  return group(findings.filter(({ id }) => !gone.has(id)));
}
