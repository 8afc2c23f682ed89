import { resolve } from 'node:path';
import type { Command } from 'commander';
import type { ReportOptions } from '../app/api';
import { planReport, type Report } from '../app/report';
import { CONFIRMING_TRIALS, DEFAULT_LIMIT } from '../app/shrink';
import { plural, visible } from '../base/quote';
import { reproductionText } from '../view/wording/rates';
import { withAnalysisFlags } from './analysis-flags';
import { copyToClipboard } from './clipboard';
import { collect, parseTurnNumber } from './flag-values';
import { inputAt } from './input';
import { withProgress } from './progress';
import { apiKeyOption, interruption } from './server-flags';
import { sentence } from './terminal';

interface ReportFlags extends ReportOptions {
  pattern?: string[];
  clipboard: boolean;
}

function describeRuns({ reproduction, shrunk }: Report, { full, upstream }: ReportFlags): string[] {
  if (upstream === undefined)
    return shrunk
      ? [
          'The turn has a shrunk request, which holds your text. Add --upstream to use it if no other has the fault.',
        ]
      : [];
  if (reproduction === null)
    return ['Nothing was run: that needs a request, and a finding that this turn shows by itself.'];
  const count = shrunk?.reproduction ?? reproduction;
  const subject = full || shrunk ? 'The redacted request' : 'A request with none of your messages';
  const said = `${subject} ${reproductionText(count)}.`;
  if (count.faults > 0) return [said];
  const offer = full
    ? 'If the fault needs a text that was replaced and is no secret, give it to --keep.'
    : 'Add --full to export and run the whole conversation.';
  return [`${said} ${offer}`];
}

function describe(report: Report, flags: ReportFlags, copied: boolean): string[] {
  const { files, replacements, warnings, missing, forms, noFormReason, publicTexts, patternCounts } = report;
  return [
    `Wrote ${visible(resolve(flags.out), 1000)}. Nothing was uploaded.`,
    ...files.map(({ name, text }) => `  ${name.padEnd(20)}${plural(Buffer.byteLength(text), 'byte')}`),
    publicTexts.length > 0 ? 'Your text that will be public:' : 'It holds none of your text.',
    ...publicTexts.flatMap(({ label, text }) => [
      `  ${label}:`,
      ...text.split('\n').map((line) => `    ${visible(line, Infinity)}`),
    ]),
    replacements.length > 0 ? 'Replaced:' : 'Nothing was replaced.',
    ...replacements.map(
      ({ placeholder, kind, text }) =>
        `  ${placeholder.padEnd(26)}${kind}, ${plural(text.length, 'character')}`,
    ),
    ...patternCounts.map(
      ({ pattern, count }) => `The pattern ${visible(pattern)} replaced ${plural(count, 'place')}.`,
    ),
    ...warnings.map(sentence),
    ...describeRuns(report, flags),
    ...(missing.length > 0 ? [`Missing: ${missing.join('; ')}.`] : []),
    `The issue's text is ${copied ? 'on the clipboard, and ' : ''}in report.md.`,
    noFormReason ?? 'Read it, add your own account, and attach the zip:',
    ...forms.slice(0, 1).map(({ url }) => `  ${url.replace(/&(?:info|what-happened|description)=.*/, '')}`),
  ];
}

async function runReport(path: string, flags: ReportFlags): Promise<void> {
  const { pattern: patterns, upstream, conversation, full } = flags;
  const plan = await withProgress((watching) =>
    planReport(inputAt(path), { ...flags, ...watching, patterns }),
  );
  const signal = upstream === undefined ? undefined : interruption();
  if (upstream !== undefined && conversation)
    console.error(
      full
        ? `This takes ${CONFIRMING_TRIALS} trials.`
        : `This takes ${CONFIRMING_TRIALS} trials, or about ${DEFAULT_LIMIT} at most if the request must be shrunk.`,
    );
  const report = await withProgress((watching) => plan.run({ ...watching, signal }));
  const copied = flags.clipboard && process.stdout.isTTY && copyToClipboard(report.issueText);
  console.log(describe(report, flags, copied).join('\n'));
}

export function registerReport(program: Command): void {
  withAnalysisFlags(program.command('report'))
    .summary('write a bug report with none of your messages')
    .description(
      'write a bug report that a maintainer can run, with none of your messages; nothing is uploaded',
    )
    .argument('<path>', 'a file, a capture folder, or - for standard input')
    .requiredOption('--out <file>', 'the .zip file to write')
    .option('--turn <n>', 'the turn, from 1 (default: the first with an error or a warning)', parseTurnNumber)
    .option('--finding <id>', 'the finding, by its ID in "check --json"')
    .option('--pattern <regex>', 'more to redact; repeatable', collect)
    .option('--keep <text>', 'a text that is no secret; repeatable', collect)
    .option('--full', 'export the whole conversation, in place of what the finding needs')
    .option(
      '--upstream <url>',
      'find a request that has the fault on this server; it may hold your text, shrunk',
    )
    .addOption(apiKeyOption())
    .option('--no-conversation', 'leave the conversation out')
    .option('--no-redaction', 'replace only what --pattern matches')
    .option('--no-clipboard', "do not copy the issue's text")
    .action(runReport);
}
