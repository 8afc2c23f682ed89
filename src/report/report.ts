/** One turn as the files of a bug report. Every file is made from the report's own trace, and from nothing else. */
import { exportedFindings } from '../analysis/exported';
import { runRules } from '../rules/run';
import { strToU8, zipSync } from 'fflate';
import { TurnAnalysis } from '../analysis/analyse';
import { isFault, summarise } from '../turn/summary';
import type { AnalysedTurn, Finding } from '../turn/types';
import { checkCount } from '../base/limits';
import { recordLine, TRACE_SUFFIX, type TraceRecord } from '../trace/records';
import type { SetUpCheck } from '../trace/set-up-check';
import { MAX_PAGE_TOKENS, renderPage } from '../view/page';
import type { Machine } from './environment';
import { exportSetUp } from './export-set-up';
import { exportTrace } from './export-trace';
import { allowedFilter } from './allowed/allowed-filter';
import type { PublicText } from './filter';
import { issueForms, type IssueForm, whyNoForm } from './issue-forms';
import { missingFrom, warningsFor } from './limits';
import type { Replacement } from './redaction/redactor';
import { reportSections } from './report-text';
import { type Reproduction, reproducingRequest, reproducingScript } from './reproduce';
import {
  plainRequests,
  type ReportedRequest,
  reproduces,
  REQUEST_KINDS,
  type Tried,
  withCount,
} from './requests';
import { redactionFor, type RedactionOptions } from './secret-sources';
import { exportShrunk, isFitToPublish, savedShrink } from './shrunk-request';
import { wholeFilter } from './whole-filter';
import { Failure } from '../base/failure';

export interface ReportContents extends RedactionOptions {
  /** The first error or warning, unless given. */
  findingId?: string;
  /** The whole conversation, in place of what the finding needs. */
  full?: boolean;
  /** False leaves out even the messages' places, whatever `full` says. */
  conversation?: boolean;
  /** The faults of the turn's whole run, each with its count. */
  runFaults?: readonly string[];
  /** The doctor's result for the turn's set-up. */
  setUp?: SetUpCheck;
  /** A smaller request with the same fault, in place of one that the turn has saved. */
  shrunk?: string;
  /** The user's consent to publish the shrunk request, where none in Tokenscope's own words has the fault. */
  includeShrunk?: boolean;
  /** Requests that were run. A count is stated only for the same text. */
  tried?: readonly Tried[];
}

export interface Report {
  files: { name: string; text: string }[];
  /** The same as `report.md`. */
  issueText: string;
  publicTexts: PublicText[];
  /** Empty where the fault is no bug of a server whose form is known, and `noFormReason` says why. */
  forms: IssueForm[];
  noFormReason: string | null;
  patternCounts: { pattern: string; count: number }[];
  /** They hold the secrets, and are for the user's eyes only. */
  replacements: Replacement[];
  warnings: string[];
  missing: string[];
  /** `null` unless `request.json` was run. */
  reproduction: Reproduction | null;
  /** Those that need no consent, in the order in which to try them. */
  requests: ReportedRequest[];
  /** The redacted shrunk request, where none of `requests` has the fault. It is in the zip only if `included`. */
  shrunk: (ReportedRequest & { included: boolean }) | null;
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

const SHRUNK_LABEL = 'What is left of the conversation: all of request.json';

/** Just under the longest string that V8 can hold. */
const MAX_TRACE_LENGTH = 530_000_000;

function traceText(records: readonly TraceRecord[]): string {
  const lines = records.map(recordLine);
  const length = lines.reduce((sum, line) => sum + line.length, 0);
  checkCount("The report's trace", length, MAX_TRACE_LENGTH, 'characters');
  return lines.join('');
}

function filesOf(
  records: readonly TraceRecord[],
  exported: AnalysedTurn,
  request: string | undefined,
  surroundings: Surroundings,
): Report['files'] {
  const contents = {
    'request.json': request,
    'reproduce.sh': request && reproducingScript(exported),
    [`turn${TRACE_SUFFIX}`]: traceText(records),
    'grammar.gbnf': exported.grammar?.text,
    'template.jinja': exported.server?.template,
    'prompt.txt': exported.prompt,
    'timeline.html': exported.tokens.count > MAX_PAGE_TOKENS ? null : pageOf(exported, surroundings),
  };
  return Object.entries(contents).flatMap(([name, text]) => (text ? [{ name, text }] : []));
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
  options: ReportContents,
  surroundings: Surroundings,
): Promise<Report> {
  const { redact = true, conversation = true, patterns = [], tried = [] } = options;
  const extent = conversation ? (options.full ? 'full' : 'small') : 'none';
  const turn = withHiddenFindings(analysis, shown);
  const findingId = options.findingId ?? (shown.findings.find(isFault) ?? turn.findings.find(isFault))?.id;
  const position = turn.findings.findIndex(({ id }) => id === findingId);
  if (findingId !== undefined && position === -1)
    throw new Failure('bad-input', 'The turn has no such finding.');
  const reported = turn.findings[position];
  const { evidence } = analysis;
  const { machine } = surroundings;

  const anyShrunk = extent === 'small' ? (options.shrunk ?? savedShrink(turn, reported)) : undefined;
  const fitShrunk = anyShrunk !== undefined && isFitToPublish(anyShrunk) ? anyShrunk : undefined;
  const { redactor, sieve } = await redactionFor(turn, evidence, fitShrunk, machine, options);
  const filter =
    extent === 'full'
      ? wholeFilter(turn, evidence, redactor, redact)
      : allowedFilter(turn, evidence, reported, redactor, conversation);
  const records = exportTrace(analysis, turn, reported, { filter, redactor, sieve });
  const reopened = new TurnAnalysis();
  for (const record of records) reopened.push(record);
  const exported = reopened.result();
  const finding = exported.findings[position];
  const runFaults = (options.runFaults ?? []).map(filter.sentence);
  const setUp = options.setUp && exportSetUp(options.setUp, filter);
  const redactionsOfTrace = redactor.replacements.size;

  const requests = plainRequests(exported, finding, filter.isWhole, tried);
  const plain = requests.find(reproduces);
  // The turn's seed was drawn for another prompt, so it is not added.
  const shrunkText =
    fitShrunk && !plain && reproducingRequest(exportShrunk(fitShrunk, filter, redactor), {}, finding);
  const [shrunk] = shrunkText ? withCount('shrunk', shrunkText, tried) : [];
  const included =
    options.includeShrunk === true && shrunk !== undefined && shrunk.reproduction?.faults !== 0;
  const request = included ? shrunk : (plain ?? requests.at(-1));
  const reproduction = request?.reproduction ?? null;

  const files = filesOf(records, exported, request?.text, surroundings);
  const isHidden = ({ id }: Finding): boolean => !shown.findings.some((seen) => seen.id === id);
  const dismissed = new Set(
    turn.findings.flatMap((one, at) => (isHidden(one) ? (exported.findings[at]?.id ?? []) : [])),
  );
  const missing = missingFrom(turn);
  const warnings = warningsFor(turn, exported, {
    ...{ extent, redact, request: request?.kind, wasRun: reproduction !== null },
    isShrunkUnfit: !plain && anyShrunk !== fitShrunk,
    isDismissed: reported !== undefined && isHidden(reported),
  });
  const replacements = [...redactor.replacements.values()];
  const sections = reportSections({
    ...{ turn: exported, finding, dismissed, errors: reopened.evidence.reply.errors },
    ...{ machine, runFaults, setUp, missing, warnings, reproduction },
    files: ['report.md', ...files.map(({ name }) => name)],
    redactions: included ? replacements.length : redactionsOfTrace,
    requestKind: request ? REQUEST_KINDS[request.kind] : '',
  });
  const noFormReason = whyNoForm(turn, reported);
  const countOf = (pattern: string): number =>
    replacements.reduce((sum, replaced) => sum + (replaced.pattern === pattern ? replaced.count : 0), 0);
  const issueText = `${sections.join('\n\n')}\n`;
  return {
    files: [{ name: 'report.md', text: issueText }, ...files],
    ...{ issueText, noFormReason, replacements, warnings, missing, reproduction, requests },
    publicTexts: [...(included ? [{ label: SHRUNK_LABEL, text: shrunk.text }] : []), ...filter.publicTexts()],
    forms: noFormReason === null ? issueForms(exported, finding, sections) : [],
    patternCounts: patterns.map((pattern) => ({ pattern, count: countOf(pattern) })),
    shrunk: shrunk ? { ...shrunk, included } : null,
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
