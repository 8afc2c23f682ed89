/** One turn as the files of a bug report. Every file is made from the redacted trace, and from nothing else. */
import { strToU8, zipSync } from 'fflate';
import { analyseRecords, type TurnAnalysis } from '../analysis/analyse';
import { isFault, summarise } from '../turn/summary';
import type { AnalysedTurn } from '../turn/types';
import { checkCount } from '../base/limits';
import { recordLine, TRACE_SUFFIX, type TraceRecord } from '../trace/records';
import { MAX_PAGE_TOKENS, renderPage } from '../view/page';
import type { Machine } from './environment';
import { exportFindings } from './export-findings';
import { exportTrace, textsOf } from './export-trace';
import { issueForms, type IssueForm } from './issue-forms';
import { missingFrom, warningsFor } from './limits';
import { CandidateSieve, runnerUpTexts } from './redaction/candidates';
import { findSecrets } from './redaction/find-secrets';
import { Redactor, type Replacement } from './redaction/redactor';
import { reportSections } from './report-text';
import { reproducingRequest, reproducingScript } from './reproduce';
import { Failure } from '../base/failure';

export interface ReportOptions {
  /** The first error or warning, unless given. */
  findingId?: string;
  redact?: boolean;
  conversation?: boolean;
  /** More to replace: texts as they are, and regular expressions. */
  texts?: readonly string[];
  patterns?: readonly string[];
  /** The texts of replacements that the user has undone. */
  keep?: readonly string[];
}

export interface Report {
  files: { name: string; text: string }[];
  /** The same as `report.md`. */
  issueText: string;
  forms: IssueForm[];
  /** They hold the secrets, and are for the user's eyes only. */
  replacements: Replacement[];
  warnings: string[];
  missing: string[];
}

export interface Surroundings {
  machine: Machine;
  /** The built timeline. */
  assets: { script: string; style: string };
}

function pageOf(turn: AnalysedTurn, { assets }: Surroundings): string {
  const source = {
    title: 'Bug report',
    turnCount: 1,
    idOf: String,
    turn: () => turn,
    summary: () => summarise(turn),
  };
  return renderPage(source, assets, crypto.randomUUID());
}

/** Just under the longest string that V8 can hold. */
const MAX_TRACE_LENGTH = 530_000_000;

function traceText(records: readonly TraceRecord[]): string {
  const lines = records.map(recordLine);
  const length = lines.reduce((sum, line) => sum + line.length, 0);
  checkCount("The report's trace", length, MAX_TRACE_LENGTH, 'characters');
  return lines.join('');
}

/** `turn` may know more than its analysis does, such as that a finding recurs in its capture. */
export async function buildReport(
  analysis: TurnAnalysis,
  turn: AnalysedTurn,
  options: ReportOptions,
  surroundings: Surroundings,
): Promise<Report> {
  const { findingId, redact = true, conversation = true, texts, patterns, keep = [] } = options;
  const { evidence } = analysis;
  const { machine } = surroundings;
  const position = turn.findings.findIndex((finding) =>
    findingId === undefined ? isFault(finding) : finding.id === findingId,
  );
  if (findingId !== undefined && position === -1)
    throw new Failure('bad-input', 'The turn has no such finding.');

  const secrets = await findSecrets(redact ? [...textsOf(turn, evidence)] : [], {
    ...(redact && machine),
    texts,
    patterns,
  });
  const redactor = new Redactor(secrets, keep);
  // Runners-up in a row are mostly nonsense, so what they spell is held against candidates only.
  const unwritten = await findSecrets(
    runnerUpTexts(evidence.log).filter(() => redact),
    { patterns },
  );
  const sieve = new CandidateSieve([
    ...redactor.secrets,
    ...unwritten.filter(({ text }) => !keep.includes(text)),
  ]);
  const records = exportTrace(turn, evidence, redactor, { redact, conversation }, sieve);
  const findings = exportFindings(turn, analyseRecords(records, analysis.options), redactor, conversation);
  records.push({ type: 'findings', chosenDialect: analysis.options.dialect, list: findings });
  const exported = analyseRecords(records);
  const finding = exported.findings[position];

  const request = reproducingRequest(exported, finding);
  const contents = {
    'request.json': request,
    'reproduce.sh': request && reproducingScript(exported),
    [`turn${TRACE_SUFFIX}`]: traceText(records),
    'grammar.gbnf': exported.grammar?.text,
    'template.jinja': exported.server?.template,
    'prompt.txt': exported.prompt,
    'timeline.html': exported.tokens.count > MAX_PAGE_TOKENS ? null : pageOf(exported, surroundings),
  };
  const files = Object.entries(contents).flatMap(([name, text]) => (text ? [{ name, text }] : []));
  const missing = missingFrom(turn);
  const warnings = warningsFor(turn, exported, { redact, conversation });
  const replacements = [...redactor.replacements.values()];
  const names = ['report.md', ...files.map(({ name }) => name)];
  const sections = reportSections({
    turn: exported,
    finding,
    machine,
    files: names,
    missing,
    warnings,
    redactions: replacements.length,
  });
  const issueText = `${sections.join('\n\n')}\n`;
  return {
    files: [{ name: 'report.md', text: issueText }, ...files],
    issueText,
    forms: issueForms(exported, finding, sections),
    replacements,
    warnings,
    missing,
  };
}

const UNIX = 3;

export function zipReport({ files }: Report): Uint8Array {
  const mode = (name: string): number => (name.endsWith('.sh') ? 0o100755 : 0o100644) * 0x10000;
  return zipSync(
    Object.fromEntries(
      files.map(({ name, text }) => [name, [strToU8(text), { os: UNIX, attrs: mode(name) }]]),
    ),
  );
}
