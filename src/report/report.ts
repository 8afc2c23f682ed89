/** One turn as the files of a bug report. Every file is made from the redacted trace, and from nothing else. */
import { exportedFindings } from '../analysis/exported';
import { runRules } from '../rules/run';
import { strToU8, zipSync } from 'fflate';
import { analyseRecords, type TurnAnalysis } from '../analysis/analyse';
import { isFault, summarise } from '../turn/summary';
import type { AnalysedTurn, Finding } from '../turn/types';
import { checkCount } from '../base/limits';
import { recordLine, TRACE_SUFFIX, type TraceRecord } from '../trace/records';
import { MAX_PAGE_TOKENS, renderPage } from '../view/page';
import type { Machine } from './environment';
import { exportFindings } from './export-findings';
import { exportTrace, textsOf } from './export-trace';
import { issueForms, type IssueForm, whyNoForm } from './issue-forms';
import { noConversation } from './omission/no-conversation';
import { type Extent, NOTHING_OMITTED, type Omission } from './omission/omission';
import { small } from './omission/small';
import { type PublicText, publicTextsOf, shrunkText } from './public-texts';
import { missingFrom, warningsFor } from './limits';
import { CandidateSieve, runnerUpTexts } from './redaction/candidates';
import { findSecrets } from './redaction/find-secrets';
import { Redactor, type Replacement } from './redaction/redactor';
import { reportSections } from './report-text';
import { type Reproduction, reproducingRequest, reproducingScript } from './reproduce';
import { exportShrunk, isFitToPublish, remainsOf } from './shrunk-request';
import { Failure } from '../base/failure';

export interface ReportOptions {
  /** The first error or warning, unless given. */
  findingId?: string;
  redact?: boolean;
  /** The whole conversation, in place of what the finding needs. */
  full?: boolean;
  /** False leaves out even the messages' places, whatever `full` says. */
  conversation?: boolean;
  /** The faults of the turn's whole run, each with its count. */
  runFaults?: readonly string[];
  /** More to replace: texts as they are, and regular expressions. */
  texts?: readonly string[];
  patterns?: readonly string[];
  /** The texts of replacements that the user has undone. */
  keep?: readonly string[];
  /** A smaller request with the same fault. A small report gives it, redacted, as `request.json`. */
  shrunk?: string;
  /** A `request.json` that was run. Its count is stated only if this report's is the same text. */
  tried?: Reproduction & { request: string };
}

export interface Report {
  files: { name: string; text: string }[];
  /** The same as `report.md`. */
  issueText: string;
  publicTexts: PublicText[];
  /** Empty where the fault is no bug of a server, and `noFormReason` says why. */
  forms: IssueForm[];
  noFormReason: string | null;
  patternCounts: { pattern: string; count: number }[];
  /** They hold the secrets, and are for the user's eyes only. */
  replacements: Replacement[];
  warnings: string[];
  missing: string[];
  /** `null` unless `request.json` was run. */
  reproduction: Reproduction | null;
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

function omissionFor(
  extent: Extent,
  turn: AnalysedTurn,
  reported: Finding | undefined,
  raw: boolean,
): Omission {
  if (extent === 'small') return small(turn, reported);
  return extent === 'none' ? noConversation(turn, raw) : NOTHING_OMITTED;
}

/** What the reporter has dismissed or switched off is still in the turn, and a report must not call that clean. */
function withHiddenFindings(analysis: TurnAnalysis, shown: AnalysedTurn): AnalysedTurn {
  const byId = new Map(shown.findings.map((finding) => [finding.id, finding]));
  const context = analysis.ruleContext();
  const { exported } = analysis.evidence;
  const all = exported ? exportedFindings(exported, context) : runRules(context, {});
  return {
    ...shown,
    findings: [
      ...all.map((finding) => ({ ...(byId.get(finding.id) ?? finding), under: finding.under })),
      // Those across turns.
      ...shown.findings.filter(({ id }) => !all.some((own) => own.id === id)),
    ],
  };
}

/** `shown` may know more than its analysis does, such as that a finding recurs in its capture. */
export async function buildReport(
  analysis: TurnAnalysis,
  shown: AnalysedTurn,
  options: ReportOptions,
  surroundings: Surroundings,
): Promise<Report> {
  const { redact = true, conversation = true, texts, patterns = [], keep = [] } = options;
  const extent = conversation ? (options.full ? 'full' : 'small') : 'none';
  const turn = withHiddenFindings(analysis, shown);
  const findingId = options.findingId ?? shown.findings.find(isFault)?.id;
  const { evidence } = analysis;
  const { machine } = surroundings;
  const position = turn.findings.findIndex((finding) =>
    findingId === undefined ? isFault(finding) : finding.id === findingId,
  );
  if (findingId !== undefined && position === -1)
    throw new Failure('bad-input', 'The turn has no such finding.');

  const omission = omissionFor(extent, turn, turn.findings[position], evidence.reply.raw);
  const exporting = { redact, conversation, omission };
  const offered = extent === 'small' ? options.shrunk : undefined;
  const shrunk = offered !== undefined && isFitToPublish(offered) ? offered : undefined;
  // Secrets are found in the whole request too, as a cut may have taken the name that gives one away.
  const secrets = await findSecrets(redact ? [...textsOf(turn, evidence), shrunk ?? ''] : [], {
    ...(redact && machine),
    texts,
    patterns,
  });
  const hidden = secrets.filter(({ text }) => !keep.includes(text));
  const remains = shrunk === undefined ? [] : remainsOf(hidden, turn.request?.body ?? '', shrunk);
  const redactor = new Redactor([...secrets, ...remains], keep);
  // Runners-up in a row are mostly nonsense, so what they spell is held against candidates only.
  const unwritten = await findSecrets(
    runnerUpTexts(evidence.log).filter(() => redact),
    { patterns },
  );
  const sieve = new CandidateSieve([
    ...redactor.secrets,
    ...unwritten.filter(({ text }) => !keep.includes(text)),
    ...omission.rareWords.map((text) => ({ kind: 'custom', text }) as const),
  ]);
  const records = exportTrace(turn, evidence, redactor, exporting, sieve);
  const { dialect } = analysis.options;
  const findings = exportFindings(turn, analyseRecords(records, { dialect }), redactor, exporting);
  records.push({ type: 'findings', chosenDialect: dialect, list: findings });
  const exported = analyseRecords(records);
  const finding = exported.findings[position];

  const source = shrunk === undefined ? exported : exportShrunk(turn, shrunk, redactor, exporting);
  const request = reproducingRequest(source, finding);
  const { tried } = options;
  const reproduction = tried?.request === request ? { faults: tried.faults, trials: tried.trials } : null;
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
  const warnings = warningsFor(turn, exported, exporting, {
    shrunk: shrunk ? 'used' : offered ? 'unfit' : 'none',
    wasRun: reproduction !== null,
  });
  const replacements = [...redactor.replacements.values()];
  const names = ['report.md', ...files.map(({ name }) => name)];
  const sections = reportSections({
    turn: exported,
    finding,
    machine,
    files: names,
    runFaults: (options.runFaults ?? []).map(redactor.sentence),
    missing,
    warnings,
    redactions: replacements.length,
    reproduction,
  });
  const noFormReason = whyNoForm(turn, turn.findings[position]);
  const countOf = (pattern: string): number =>
    replacements.reduce((sum, replaced) => sum + (replaced.pattern === pattern ? replaced.count : 0), 0);
  const issueText = `${sections.join('\n\n')}\n`;
  return {
    files: [{ name: 'report.md', text: issueText }, ...files],
    issueText,
    publicTexts: [...(shrunk && request ? [shrunkText(request)] : []), ...publicTextsOf(exported, extent)],
    forms: noFormReason === null ? issueForms(exported, finding, sections) : [],
    noFormReason,
    patternCounts: patterns.map((pattern) => ({ pattern, count: countOf(pattern) })),
    replacements,
    warnings,
    missing,
    reproduction,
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
