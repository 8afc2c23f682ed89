/** `report.md`: measured facts only. llama.cpp wants the account from the reporter, not from a program. */
import { isFault } from '../turn/summary';
import type { AnalysedTurn, Finding, TokenDetail } from '../turn/types';
import { pieceLabel } from '../trace/piece';
import { percent, plural } from '../base/quote';
import { type ExperimentRecord, usualServer } from '../trace/records';
import { joined, toned, type Words } from '../view/document';
import { checksTable } from '../view/wording/doctor';
import { EXPERIMENT_TITLES, experimentDocument } from '../view/wording/experiment';
import { findingDocument } from '../view/wording/finding';
import { candidateInBrief, candidateViews, likelyCandidates, tokenText } from '../view/wording/tokens';
import { environmentOf, type Machine } from './environment';
import type { ReportedSetUp } from './export-set-up';
import { faultyToken } from './export-trace';
import { rulesAt } from './export-verdicts';
import { block, cell, code, markdown, sentence, table, tableOf } from './markdown';
import { type Reproduction, reproductionSentence } from './reproduce';

export interface ReportFacts {
  turn: AnalysedTurn;
  finding: Finding | undefined;
  /** The IDs of the findings that the reporter has dismissed or switched off. */
  dismissed: ReadonlySet<string>;
  /** The server's own words. */
  errors: readonly string[];
  machine: Machine;
  files: string[];
  runFaults: readonly string[];
  setUp: ReportedSetUp | undefined;
  missing: string[];
  warnings: string[];
  redactions: number;
  /** What `request.json` is, in a sentence. */
  requestKind: string;
  reproduction: Reproduction | null;
}

/** GitHub takes 65,536 characters, and the reporter needs room too. */
const MAX_BYTES = 50_000;
const TOKENS_BEFORE = 8;
const TOKENS_AFTER = 6;
const TEXT_AROUND = 400;

/** Advice is for the reporter, and not for the maintainer who reads this. */
function findingSection(finding: Finding, { findings }: AnalysedTurn, isDismissed: boolean): string[] {
  const related = findings.filter(({ under }) => under === finding.id).slice(0, 5);
  return [
    '### Finding',
    isDismissed ? '**The reporter has dismissed this finding,** or switched its rule off.' : '',
    markdown(findingDocument({ ...finding, advice: null, evidence: finding.evidence.slice(0, 10) }, related)),
  ];
}

function tokenRow(token: TokenDetail, marked: boolean): Words[] {
  const { index, id, origin, redacted, piece, p, state } = token;
  const missing = origin === 'withheld' ? 'withheld' : redacted && piece === '' ? 'left out' : undefined;
  const others = likelyCandidates(candidateViews(token.candidates)).filter(({ chosen }) => !chosen);
  return [
    marked ? [toned('strong', String(index)), ' ◀'] : String(index),
    String(id ?? '?'),
    missing ?? tokenText(piece && pieceLabel(piece)),
    p === null ? '?' : percent(p),
    state,
    joined(', ', others.slice(0, 3).map(candidateInBrief)),
  ];
}

function tokenSection({ tokens, grammar }: AnalysedTurn, at: number | null): string[] {
  if (tokens.count === 0) return [];
  const middle = Math.min(at ?? Infinity, tokens.count - 1);
  const first = Math.max(0, middle - TOKENS_BEFORE);
  const rows = Array.from({ length: Math.min(tokens.count, middle + TOKENS_AFTER + 1) - first }, (_, row) =>
    tokenRow(tokens.detail(first + row), first + row === at),
  );
  const token = tokens.detail(middle);
  const path = (token.refusal ?? token.place)?.rulePath ?? [];
  const definitions = rulesAt(token, grammar?.text ?? '').map((rule) => rule.slice(0, 900));
  return [
    '### Tokens',
    tableOf(['Position', 'ID', 'Text', 'Probability', 'Grammar', 'Other candidates (ID)'], rows),
    ...(at !== null && path.length > 0
      ? ['### Grammar rule', `At token ${at}: ${code(path.join(' › '), 600)}`]
      : []),
    ...(at !== null && definitions.length > 0 ? [block(definitions.join('\n'), 2000, 'gbnf')] : []),
  ];
}

function outputSection({ text, textInferred }: AnalysedTurn, finding: Finding | undefined): string[] {
  if (text === '') return [];
  const start = Math.max(
    0,
    Math.min(finding?.range?.start ?? Infinity, text.length - TEXT_AROUND) - TEXT_AROUND,
  );
  const title = textInferred ? '### Output, rebuilt from the parsed message' : '### Output';
  return [
    title,
    block(
      (start > 0 ? '…' : '') + text.slice(start, start + 2 * TEXT_AROUND + 1).toWellFormed(),
      2 * TEXT_AROUND + 1,
    ),
  ];
}

function experimentSection(record: ExperimentRecord): string[] {
  return [`### ${EXPERIMENT_TITLES[record.kind]}`, markdown(experimentDocument(record))];
}

function setUpSection({ day, checks, hooks }: ReportedSetUp): string[] {
  const passed = checks.filter(({ status }) => status === 'passed').map(({ title }) => title.toLowerCase());
  return [
    '### Set-up check',
    `\`tokenscope doctor\` ran${day ? ` on ${day}` : ''} with the same build, model, template and sampler defaults.`,
    markdown(checksTable(checks, ({ status }) => status !== 'passed')),
    passed.length > 0 ? sentence(`Passed: ${passed.join('; ')}.`) : '',
    hooks.length > 0 ? `The hooks of its fix: ${hooks.map((hook) => code(hook)).join(', ')}.` : '',
  ];
}

function list(title: string, lines: string[]): string[] {
  return lines.length === 0 ? [] : [`### ${title}`, lines.map((line) => `- ${line}`).join('\n')];
}

export function reportSections({
  turn,
  finding,
  dismissed,
  errors,
  requestKind,
  machine,
  files,
  runFaults,
  setUp,
  missing,
  warnings,
  redactions,
  reproduction,
}: ReportFacts): string[] {
  const others = turn.findings.filter((other) => isFault(other) && other.under === null && other !== finding);
  const latest = (kind: ExperimentRecord['kind']): ExperimentRecord[] =>
    turn.experiments
      .filter(
        (one) =>
          one.kind === kind &&
          (kind !== 'proof' ||
            !finding ||
            one.findingToken === finding.token ||
            one.findingId === finding.id),
      )
      .slice(-1);
  const redaction =
    redactions > 0
      ? ` ${plural(redactions, 'private value')} ${redactions === 1 ? 'is' : 'are'} replaced by \`REDACTED_…\`.`
      : '';
  const reproduce = files.includes('reproduce.sh')
    ? [
        '### To reproduce',
        'Unpack the attached zip. The script needs only curl, and never runs the tool call.',
        [requestKind, reproductionSentence(reproduction)].join(' ').trim(),
        block(`sh reproduce.sh http://127.0.0.1:${usualServer(turn.server).port}`, 100, 'sh'),
      ]
    : [];
  const sections = [
    [
      '### What happened',
      '> **Your own account goes here:** what you were doing, what you expected, and how often it happens.',
    ],
    finding
      ? findingSection(finding, turn, dismissed.has(finding.id))
      : ['### Finding', 'Tokenscope reports no error or warning in this turn.'],
    errors.length > 0 ? ['### Error', block([...new Set(errors)].join('\n'), 1500)] : [],
    tokenSection(turn, faultyToken(turn, finding)),
    ...[...latest('proof'), ...latest('repeat'), ...latest('comparison')].map(experimentSection),
    outputSection(turn, finding),
    list('Other findings', [
      ...others
        .slice(0, 8)
        .map(
          ({ id, rule, message }) =>
            `${code(rule)}${dismissed.has(id) ? ' (dismissed)' : ''}: ${sentence(message)}`,
        ),
      ...(others.length > 8 ? [`and ${others.length - 8} more`] : []),
    ]),
    list(
      'In the whole run',
      runFaults.slice(0, 8).map((line) => sentence(line)),
    ),
    [
      '### Environment',
      table(
        ['', ''],
        environmentOf(turn, machine).map(([name, value]) => [
          name,
          value === null ? 'unknown' : cell(value, 600),
        ]),
      ),
    ],
    reproduce,
    setUp ? setUpSection(setUp) : [],
    list(
      'Limits of this report',
      [...warnings, ...missing.map((what) => `Missing: ${what}.`)].slice(0, 20).map((line) => sentence(line)),
    ),
    [
      `Measured by Tokenscope ${machine.version}. The zip holds ${files.map((name) => code(name)).join(', ')}.${redaction}`,
    ],
  ].map((lines) => lines.filter(Boolean).join('\n\n'));
  // Each part is bounded, but text that is all invisible characters grows eightfold. Whole sections go, so no fence is left open.
  let room = MAX_BYTES;
  return sections.filter((section) => {
    const size = new TextEncoder().encode(section).length + 2;
    return section !== '' && size <= room && (room -= size) >= 0;
  });
}
