import type { Command } from 'commander';
import type { RepeatOptions } from '../app/api';
import { armLabel, MOST_TIMES, planRepeat, type Repeated, type RepeatPlan } from '../app/repeat';
import { Failure } from '../base/failure';
import { duration, plural } from '../base/quote';
import { line } from '../view/document';
import { ratesDocument, tallyDetails } from '../view/wording/rates';
import { withAnalysisFlags } from './analysis-flags';
import { collect, collectField, parseTurnNumber, wholeNumber } from './flag-values';
import { inputAt } from './input';
import { withProgress } from './progress';
import { apiKeyOption, interruption } from './server-flags';
import { sentence, terminalText } from './terminal';

interface RepeatFlags extends Omit<RepeatOptions, 'upstream'> {
  upstream: [string, ...string[]];
  json?: boolean;
}

function costOf({ trials, requests, seconds }: RepeatPlan): string {
  const time =
    seconds === undefined ? '' : `, about ${duration(seconds)} of generation at the recorded speed`;
  return `Running ${plural(trials, 'trial')} of ${plural(requests, 'request')}${time}. Ctrl+C stops and keeps the results.`;
}

function printRates({ arms, summary, saved }: Repeated): void {
  const rows = arms.map((arm, index) => ({
    ...arm,
    label: armLabel(arm, index, arms),
    details: tallyDetails(arm),
  }));
  console.log(terminalText(ratesDocument(rows), line(summary)));
  const [first] = saved;
  if (first !== undefined)
    console.log(sentence(`Saved with ${saved.length === 1 ? first : plural(saved.length, 'turn')}`));
}

async function runRepeat(path: string, flags: RepeatFlags): Promise<void> {
  const [first, second, third] = flags.upstream;
  if (third !== undefined) throw new Failure('bad-input', 'Give --upstream once or twice.');
  const upstream = second === undefined ? first : ([first, second] as const);
  const plan = await withProgress((watching) =>
    planRepeat(inputAt(path), { ...flags, ...watching, upstream }),
  );
  const signal = interruption();
  if (plan.skipped > 0) console.error(`Leaving out ${plural(plan.skipped, 'turn')} with no request.`);
  console.error(costOf(plan));
  const result = await withProgress((watching) => plan.run({ ...watching, signal }));
  if (flags.json) console.log(JSON.stringify(result));
  else printRates(result);
  if (result.stopped !== undefined) throw new Failure('not-possible', result.stopped);
}

export function registerRepeat(program: Command): void {
  withAnalysisFlags(program.command('repeat'))
    .summary('run requests again and count their faults')
    .description("run requests again and count their faults; this uses the server's cache")
    .argument('<path>', 'a file, a capture folder or a bare request; - for stdin')
    .requiredOption('--upstream <url>', "the server's address; twice to compare two servers", collect)
    .requiredOption('--times <n>', 'trials of each request on each side', wholeNumber(1, MOST_TIMES))
    .option(
      '--set <key=json>',
      'compare with this request field set; with two servers, set it on both (repeatable)',
      collectField,
    )
    .addOption(apiKeyOption())
    .option('--turn <n>', 'only this turn, from 1', parseTurnNumber)
    .option('--json', 'print JSON')
    .action(runRepeat);
}
