/** A report keeps its findings, since it may lack what the rules would need to find them again. */
import { adviceOf } from '../rules/advice/advise';
import { RULES, ruleById } from '../rules/registry';
import type { RuleContext } from '../rules/rule';
import { collectFindings, groupShown, withProof } from '../rules/run';
import { messageOf } from '../rules/wording';
import { quote } from '../base/quote';
import type { FindingsRecord } from '../trace/export-records';
import type { AnalysisOptions } from '../turn/options';
import type { AnalysedTurn, Finding, MessageParts, Note } from '../turn/types';

const LOST = 'As exported: it rests on text that the report does not hold, so it is impossible to recompute.';

/** Only parts that make the exported message will do, since the report's own turn may be worded otherwise. */
function partsOf({ message, cause, proven }: Finding, { parts }: Finding): MessageParts | null {
  if (parts === null || messageOf(parts, proven ? cause : undefined) === message) return parts;
  const isPlain = typeof parts.statement === 'string' && !parts.remark && !parts.recurrence;
  return isPlain ? { statement: message } : null;
}

/** A report holds a finding's words alone. Its parts are those of the same finding in the report's own turn. */
function withFields(finding: Finding, foundAgain: readonly Finding[], turn: AnalysedTurn): Finding {
  const rule = ruleById(finding.rule);
  const candidates = foundAgain.filter((other) =>
    (['rule', 'token', 'call', 'argument'] as const).every((field) => other[field] === finding[field]),
  );
  const same =
    candidates.length === 1 ? candidates[0] : candidates.find(({ message }) => message === finding.message);
  // With less text to go by, the rule may come to another cause, and so to another kind.
  const kind =
    same?.cause === finding.cause ? (same.kind ?? finding.kind) : (finding.kind ?? same?.kind ?? null);
  const parts = same ? partsOf(finding, same) : null;
  const advice = adviceOf(rule, { kind, cause: finding.cause }, turn);
  return { ...finding, kind, parts, advice, unprovable: rule?.unprovable };
}

/** The exported grouping stands unless something is hidden. */
function shown(findings: Finding[], options: AnalysisOptions): Finding[] {
  const ungrouped = findings.map((finding) => ({ ...finding, under: null }));
  const left = groupShown(ungrouped, options);
  return left.length === findings.length ? findings : left;
}

export function exportedId(rule: string | undefined, at: number): string {
  return `${rule ?? ''}@exported:${at}`;
}

export function exportedFindings(
  { list }: FindingsRecord,
  context: RuleContext,
  options: AnalysisOptions = {},
): Finding[] {
  const { tokens, text, calls } = context.turn;
  const idOf = (at: number): string => exportedId(list[at]?.rule, at);
  const below = (value: number | undefined, limit: number): number | null =>
    value !== undefined && value < limit ? value : null;
  const findings = list.map(({ recomputable, under, range, ...finding }, at): Finding => ({
    ...finding,
    id: idOf(at),
    kind: finding.kind ?? null,
    parts: null,
    advice: null,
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
  const named = RULES.filter(({ id }) => list.some(({ rule }) => rule === id));
  const foundAgain = collectFindings(context, named);
  // Whoever gets the report may prove a finding on a server of their own.
  const completed = findings
    .map((finding) => withFields(finding, foundAgain, context.turn))
    .map((finding) => (finding.proven ? finding : withProof(finding, context.turn)));
  return shown(completed, options);
}

export function exportedNotes({ list }: FindingsRecord, findings: readonly Finding[]): Note[] {
  const ids = new Set(findings.map(({ id }) => id));
  const lost = list
    .filter(({ rule, recomputable }, at) => !recomputable && ids.has(exportedId(rule, at)))
    .map(({ rule, token }) => quote(rule) + (token === undefined ? '' : ` at token ${token}`));
  const named = `${lost.slice(0, 10).join(', ')}${lost.length > 10 ? ' and more' : ''}`;
  return lost.length === 0
    ? []
    : [
        {
          code: 'not-recomputable',
          message: `Without the text that the report leaves out, these findings are impossible to recompute, so they are shown as exported: ${named}.`,
        },
      ];
}
