import type { Command } from 'commander';
import type { ShrinkOptions } from '../app/api';
import { MOST_TIMES } from '../app/repeat';
import { DEFAULT_LIMIT, LOWEST_LIMIT, planShrink } from '../app/shrink';
import { Failure } from '../base/failure';
import { plural, visible } from '../base/quote';
import { withAnalysisFlags } from './analysis-flags';
import { parseTurnNumber, wholeNumber } from './flag-values';
import { inputAt } from './input';
import { withProgress } from './progress';
import { apiKeyOption, interruption, upstreamOption } from './server-flags';
import { sentence } from './terminal';

interface ShrinkFlags extends ShrinkOptions {
  maxTrials: number;
  json?: boolean;
}

async function runShrink(path: string, flags: ShrinkFlags): Promise<void> {
  const plan = await withProgress((watching) => planShrink(inputAt(path), { ...flags, ...watching }));
  const signal = interruption();
  const size = plural(plan.bytes, 'byte');
  console.error(sentence(plan.finding.message));
  console.error(`Shrinking ${size} in at most ${flags.maxTrials} trials. Ctrl+C keeps the best so far.`);
  const result = await withProgress((watching) => plan.run({ ...watching, signal }));
  const { summary, out, route, after, saved, problem } = result;
  const lines = [
    summary,
    out &&
      `Wrote ${visible(out, 1000)}, for ${route}. It is not redacted; "report --upstream" makes one to post.`,
    saved !== plan.file &&
      `The original is unchanged. The result is saved in a copy of the turn: ${visible(saved, 1000)}`,
  ];
  console.log(flags.json ? JSON.stringify(result) : lines.filter(Boolean).join('\n'));
  if (problem !== undefined) throw new Failure('not-possible', problem);
  if (out === null || after?.faults === 0) process.exitCode = 1;
}

export function registerShrink(program: Command): void {
  withAnalysisFlags(program.command('shrink'))
    .summary('cut a request down while its fault remains')
    .description("cut a turn's request while its fault remains; this uses the server's cache")
    .argument('<path>', 'a file or a capture folder')
    .addOption(upstreamOption())
    .addOption(apiKeyOption())
    .requiredOption('--out <file>', 'the request to write, as JSON')
    .option('--turn <n>', 'the turn, from 1 (default: the first with an error or a warning)', parseTurnNumber)
    .option('--finding <id>', 'the finding, by its ID in "check --json"')
    .option('--max-trials <n>', 'the most trials', wholeNumber(LOWEST_LIMIT, MOST_TIMES), DEFAULT_LIMIT)
    .option('--json', 'print JSON')
    .action(runShrink);
}
