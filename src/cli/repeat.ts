import type { Command } from 'commander';
import { agentActivity } from '../app/agent-activity';
import { type Target, writableTrace } from '../app/writable-trace';
import { normaliseAddress } from '../backends/client';
import { errorMessage, Failure } from '../base/failure';
import type { JsonObject } from '../base/json';
import { plural } from '../base/quote';
import { armsOf, duration, measure, MOST_TIMES } from '../experiments/rates/measure';
import { armLabel, pooledRates, type Rates, ratesOf, rateText, recordOf } from '../experiments/rates/result';
import { addExperiment } from '../experiments/tasks';
import type { ExperimentRecord } from '../trace/records';
import { analysisOf, type AnalysisFlags, withAnalysisFlags } from './analysis-flags';
import { copiesFolder } from './copies';
import { collect, collectField, parseTurnNumber, wholeNumber } from './flag-values';
import { complain } from './print';
import { Progress } from './progress';
import { type Repeatable, repeatablesAt } from './repeat-input';
import { apiKeyOption, serverOf } from './server-flags';
import { paint, sentence } from './terminal';

interface RepeatFlags extends AnalysisFlags {
  upstream: [string, ...string[]];
  apiKey?: string;
  times: number;
  set?: JsonObject;
  turn?: number;
  json?: boolean;
}

function costOf(found: Repeatable[], each: number): string {
  const timed = found.flatMap(({ seconds }) => seconds ?? []);
  const trials = found.length * each;
  const mean = timed.reduce((sum, seconds) => sum + seconds, 0) / timed.length;
  const time =
    timed.length > 0 ? `, about ${duration(mean * trials)} of generation at the recorded speed` : '';
  return `Running ${plural(trials, 'trial')} of ${plural(found.length, 'request')}${time}. Ctrl+C stops and keeps the results.`;
}

/** A turn that cannot be written to must not cost the user the whole run's result. */
function save(target: Target, record: ExperimentRecord): string[] {
  try {
    const file = writableTrace(target, { copies: copiesFolder() });
    addExperiment(file, record);
    return [file];
  } catch (error) {
    complain(`The result is not saved with ${target.file}: ${errorMessage(error)}`);
    return [];
  }
}

function printRates({ arms, summary }: Rates, saved: string[]): void {
  for (const [index, arm] of arms.entries()) {
    console.log(paint('bold', sentence(armLabel(arm, index, arms))));
    console.log(`  any fault: ${rateText(arm)}`);
    for (const found of arm.findings)
      console.log(`  ${found.rule}: ${rateText(found)}\n    ${paint('dim', sentence(found.example))}`);
    const outcomes = Object.entries(arm.outcomes).map(([outcome, count]) => `${count} ${outcome}`);
    if (outcomes.length > 0) console.log(`  outcomes: ${outcomes.join(', ')}`);
    for (const message of arm.uncheckedMessages) console.log(`  ${paint('dim', sentence(message))}`);
  }
  console.log(summary);
  const [first] = saved;
  if (first !== undefined)
    console.log(sentence(`Saved with ${saved.length === 1 ? first : plural(saved.length, 'turn')}`));
}

async function runRepeat(path: string, flags: RepeatFlags): Promise<void> {
  const { apiKey, times } = flags;
  const [first, second, third] = flags.upstream;
  if (third !== undefined) throw new Failure('bad-input', 'Give --upstream once or twice.');
  const other = second === undefined ? undefined : { url: normaliseAddress(second), apiKey };
  const analysis = analysisOf(flags);
  const { found, skipped } = await repeatablesAt(path, flags.turn, analysis);
  const { upstream, signal } = serverOf({ upstream: first, apiKey });
  const arms = armsOf(upstream, other, flags.set);
  if (skipped > 0) console.error(`Leaving out ${plural(skipped, 'turn')} with no request.`);
  console.error(costOf(found, arms.length * times));

  const progress = new Progress();
  const started = new Date().toISOString();
  const agentIsBusy = agentActivity(found[0]?.target?.file ?? path);
  const requests = found.map(({ request }) => request);
  const context = { signal, analysis, agentIsBusy, onProgress: progress.show };
  const { trials, stopped } = await measure(requests, arms, times, context).finally(progress.clear);

  const saved = trials.flatMap((own, index) => {
    const target = found[index]?.target;
    return target ? save(target, recordOf(ratesOf(arms, own), started, stopped)) : [];
  });
  const rates = pooledRates(arms, trials);
  if (flags.json) console.log(JSON.stringify({ ...rates, requests: trials.length, stopped, saved }));
  else printRates(rates, saved);
  if (stopped !== undefined) throw new Failure('not-possible', stopped);
}

export function registerRepeat(program: Command): void {
  withAnalysisFlags(program.command('repeat'))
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
